"""Writes perf.data files of kinds that the perf at hand cannot: other machines', other years'."""

import struct

from support.captures import zstd

IP, TID, TIME, READ, CALLCHAIN, ID, PERIOD, BRANCHES = (1 << bit
                                                        for bit in (0, 1, 2, 4, 5, 6, 8, 11))
REGISTERS, STACK = 1 << 12, 1 << 13
KERNEL, USER = 1, 2
MMAP, LOST, COMM, SAMPLE, SWITCH = 1, 2, 3, 9, 14
ROUND, COMPRESSED, COMPRESSED2 = 68, 81, 83
BUILD_IDS, HOST, ARCHITECTURE, DESCRIPTIONS = 2, 3, 6, 12
EXCLUDE_KERNEL, FREQUENCY, SAMPLE_ID_ALL = 5, 10, 18
DEFERRED_CHAIN = 22
IN_KERNEL, IN_USER, IN_USER_DEFERRED = (2**64 - mark for mark in (128, 512, 640))


def padded(text):
    data = str(text).encode() + b"\0"
    return data + bytes(-len(data) % 8)


class PerfFile:
    """Events share `fields`. The nth has the id n + 1."""

    def __init__(self, order="<", attr_size=128, fields=0, read_format=0, branch_type=0):
        self.order, self.attr_size = order, attr_size
        self.fields = IP | TID | TIME | ID | fields
        self.read_format, self.branch_type = read_format, branch_type
        self.attrs, self.names, self.records, self.features = [], [], [], {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def event(self, name=None, kind=0, config=0, period=1000, registers=0, bits=()):
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in (SAMPLE_ID_ALL, *bits))
        attr = self.pack("II5Q24xQQ", kind, self.attr_size, config, period, self.fields,
                         self.read_format, flags, self.branch_type, registers)
        self.attrs.append(attr.ljust(self.attr_size, b"\0")[:self.attr_size])
        self.names.append(name)
        return self

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0, tid=7, time=0):
        trailer = self.pack("IIQQ", tid, tid, time, 1) if kind < ROUND else b""
        self.records.append(self.record(kind, body + trailer, misc))

    def comm(self, name, tid=7, time=0):
        self.add(COMM, self.pack("II", tid, tid) + padded(name), tid=tid, time=time)

    def mmap(self, path, start, size, offset, misc=USER, time=0):
        self.add(MMAP, self.pack("IIQQQ", 7, 7, start, size, offset) + padded(path), misc,
                 time=time)

    def sample(self, ip, time, rest=b"", tid=7, event=1, misc=USER):
        body = self.pack("QIIQQ", ip, tid, tid, time, event) + rest
        self.records.append(self.record(SAMPLE, body, misc))

    def build_id(self, path, digits, misc=USER):
        body = self.pack("i", -1) + bytes.fromhex(digits).ljust(24, b"\0") + padded(path)
        self.features[BUILD_IDS] = self.features.get(BUILD_IDS, b"") + self.record(0, body, misc)

    def compress(self, kind, chunk):
        """Cuts one zstd stream into records without regard for what is in it."""
        packed, self.records = zstd(b"".join(self.records)), []
        for part in (packed[i:i + chunk] for i in range(0, len(packed), chunk)):
            sized = self.pack("Q", len(part)) + part + bytes(-len(part) % 8)
            self.records.append(self.record(kind, sized if kind == COMPRESSED2 else part))

    def all_features(self):
        features = {HOST: self.string("board"), ARCHITECTURE: self.string("x86_64"),
                    **self.features}
        if all(self.names):
            features[DESCRIPTIONS] = self.pack("II", len(self.attrs), self.attr_size) + b"".join(
                attr + self.pack("I", 1) + self.string(name) + self.pack("Q", i + 1)
                for i, (attr, name) in enumerate(zip(self.attrs, self.names)))
        return dict(sorted(features.items()))

    def magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def as_pipe(self):
        attrs = [self.record(64, attr + self.pack("Q", i + 1)) for i, attr in enumerate(self.attrs)]
        features = [self.record(80, self.pack("Q", number) + body)
                    for number, body in self.all_features().items()]
        return b"".join([self.magic(), self.pack("Q", 16), *attrs, *features, *self.records])

    def as_file(self):
        ids = b"".join(self.pack("Q", i + 1) for i in range(len(self.attrs)))
        attrs = b"".join(attr + self.pack("QQ", 104 + 8 * i, 8) for i,
                         attr in enumerate(self.attrs))
        data, features = b"".join(self.records), self.all_features()
        data_at = 104 + len(ids) + len(attrs)
        at, table = data_at + len(data) + 16 * len(features), b""
        for body in features.values():
            table += self.pack("QQ", at, len(body))
            at += len(body)
        header = self.pack("8Q4Q", 104, self.attr_size + 16, 104 + len(ids), len(attrs), data_at,
                           len(data), 0, 0, sum(1 << number for number in features), 0, 0, 0)
        return b"".join([self.magic(), header, ids, attrs, data, table, *features.values()])
