"""Takes captures apart and builds them, by docs/capture-format.md and not by the engine's code."""

import ctypes
import itertools
import re
import struct
import zlib

BEGIN, END, SAMPLES = 1, 2, 3
(RUNS, EVENTS, MODULES, FILES, FUNCTIONS, LOCATIONS, FRAMES, STACKS, PROCESSES, THREADS, CODE,
 CODE_LINES, ARCS, COUNTERS, LOADS, WARNINGS, LABELS) = TABLES = range(256, 273)
ZSTD = ctypes.CDLL("libzstd.so.1")


def zstd(data):
    room = ctypes.create_string_buffer(len(data) + len(data) // 100 + 1024)
    sizes = ctypes.c_size_t(len(room)), ctypes.c_size_t(len(data))
    return ctypes.string_at(room, ZSTD.ZSTD_compress(room, sizes[0], data, sizes[1], 1))


def chunks(file):
    """The type and the unpacked content of each chunk."""
    at = 16
    while at < len(file):
        kind, _, packed, unpacked = struct.unpack_from("<HHII", file, at)
        room = ctypes.create_string_buffer(unpacked)
        ZSTD.ZSTD_decompress(room, ctypes.c_size_t(unpacked), file[at + 20:at + 20 + packed],
                             ctypes.c_size_t(packed))
        yield kind, room.raw
        at += 20 + packed


def row_indexes(content):
    """The first column of a chunk of rows."""
    numbers = (sum((byte & 127) << 7 * i for i, byte in enumerate(digits))
               for digits in re.findall(rb"[\x80-\xff]*[\x00-\x7f]", content))
    n_rows, _, _ = itertools.islice(numbers, 3)
    return itertools.accumulate(n >> 1 ^ -(n & 1) for n in itertools.islice(numbers, n_rows))


# A letter for each column: text, u32, difference, real, blob, and an index of another or the own
# table. Samples come last.
COLUMNS = dict(zip([*TABLES, SAMPLES], (
    "ttttttuuuuddddddd ttddu ttttttuuud tiub tiiuu iiuo dii oi ttioudd tiudd idb dii iiir "
    "tttiiuddd idrrdddd tt tt driiuiu").split()))


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def encode(kind, value, previous, index):
    if kind == "t":
        return (value if isinstance(value, bytes) else value.encode()) + b"\0"
    if value is None:
        return b"\0"
    if kind == "b":
        return varint(len(value) + 1) + value
    if kind == "d":
        step = (value - previous + 2**63) % 2**64 - 2**63
        return varint(step << 1 ^ step >> 63)
    if kind == "r" and (value != int(value) or not 0 <= value <= 2**53):
        return b"\0" + varint(*struct.unpack("<Q", struct.pack("<d", value)))
    return varint({"u": value, "o": index - value}.get(kind, int(value) + 1))


def join_columns(n_rows, columns):
    return varint(n_rows) + varint(len(columns)) + b"".join(varint(len(c)) + c for c in columns)


def chunk(kind, content=b"", flags=1, padded=True):
    packed = zstd(content) if content else b""
    if padded and len(content) > 64 * (20 + len(packed)):
        packed += struct.pack("<II", 0x184d2a50, len(content) // 64) + bytes(len(content) // 64)
    return sealed(struct.pack("<HHIII", kind, flags, len(packed), len(content),
                              zlib.crc32(packed))) + packed


def encode_rows(kinds, values, first):
    return join_columns(len(values), [
        b"".join(encode(kind, row[column], values[i - 1][column] if i else 0, first + i)
                 for i, row in enumerate(values)) for column, kind in enumerate(kinds)])


def rows(table, *values, first=0):
    """A chunk of rows. Columns that a row leaves out at its end are empty, 0 or none."""
    kinds = "d" + COLUMNS[table]
    blank = [{"t": "", "u": 0, "d": 0, "r": 0}.get(kind) for kind in kinds]
    whole = [(first + i, *row, *blank[len(row) + 1:]) for i, row in enumerate(values)]
    return chunk(table, encode_rows(kinds, whole, first))


def samples(event, *values):
    """A chunk of (time, weight, stack, thread, count, CPU, flags)."""
    return chunk(SAMPLES, varint(event) + encode_rows(COLUMNS[SAMPLES], values, 0))


def sealed(header):
    return header + struct.pack("<I", zlib.crc32(header))


def capture(*parts):
    """A whole file with one segment of these chunks."""
    return b"".join([sealed(b"\x89OPFLAM\n\1\0\0\0"), chunk(BEGIN), *parts, chunk(END)])
