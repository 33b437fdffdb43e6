"""Builds programs with Sysprof's library, and writes its records by hand."""

import functools
import struct
import subprocess

import pytest

SAMPLE, MAP, PROCESS, FORK, JIT_MAP, DEFINE, SET, MARK, LOG, CHUNK = 2, 3, 4, 5, 7, 8, 9, 10, 12, 13
KERNEL, USER = 2**64 - 128, 2**64 - 512
START = 10**12


@functools.cache
def library_flags():
    found = subprocess.run(["pkg-config", "--cflags", "--libs", "sysprof-capture-4"],
                           capture_output=True, text=True)
    if found.returncode:
        pytest.skip("libsysprof-capture is not installed")
    return tuple(found.stdout.split())


def record(kind, body, time=1, pid=7, order="<"):
    """`time` is in milliseconds after START."""
    body += bytes(-len(body) % 8)
    return struct.pack(order + "HhiqB7x", 24 + len(body), 0, pid, START + time * 10**6, kind) + body


def mark(name, time, length, order="<"):
    return record(MARK, struct.pack(order + "q24s40s", length * 10**6, b"demo", name) + b"text\0",
                  time, order=order)


def program_records(order="<"):
    """One of each record that a program sends."""
    return b"".join([
        mark(b"parse", 1, 2, order), mark(b"frame", 3, 20, order),
        record(LOG, struct.pack(order + "H6x32s", 16, b"demo") + b"line\0", order=order),
        record(DEFINE, struct.pack(order + "H6x32s32s52s", 1, b"demo", b"depth", b"")
               + (5).to_bytes(3, "little" if order == "<" else "big") + bytes(9), order=order),
        record(SET, struct.pack(order + "H6x8I8q", 1, 5, *[0] * 7, -3, *[0] * 7), order=order)])


def sample(*addresses, pid=7, order="<"):
    body = struct.pack(f"{order}H2xi{len(addresses)}Q", len(addresses), pid, *addresses)
    return record(SAMPLE, body, pid=pid, order=order)


def mapping(path, start, end, order="<"):
    return record(MAP, struct.pack(order + "4Q", start, end, 0, 0) + path + b"\0", order=order)


def embedded(path, data, order="<", size=40):
    parts = (data[at:at + size] for at in range(0, len(data), size))
    return b"".join(record(CHUNK, struct.pack(order + "2xH256s", len(part), path) + part,
                           order=order) for part in parts)


def symbols(*rows, order="<"):
    """Each row is (start, end, pid, name)."""
    table, names = b"", b""
    for start, end, pid, name in rows:
        table += struct.pack(order + "QQII8x", start, end, pid, 32 * (len(rows) + 1) + len(names))
        names += name + b"\0"
    return table + bytes(32) + names


def syscap(*records, order="<"):
    return b"".join([struct.pack("<IBB2x64s", 0xfdca975e, 1, order == "<", b"2024-01-31T12:00:00Z"),
                     struct.pack(order + "qq168x", START, START + 10**8), *records])
