"""Names that would do harm if they were taken for anything but text, numbers at the ends of their
ranges, and an awkward locale."""

import random

from support import captures as c
from support.languages import locale_variables

NAMES = [
    b"<b>&amp;</span><script>alert(1)</script>]]><!--", b"\" onload=\"alert(1)' '", b"a;b,c 7",
    b"one\ninjected\r\ttwo", b"\x1b[2J\x1b]0;title\x07\xc2\x9b1m\x7f", b"=cmd|'/c calc'!A0",
    b"@SUM(1)", b" -1+1", b"caf\xe9 \xff", "\u202egnp.exe\u2028\uffff".encode(),
    b"%s%n%f $(touch pwned) `touch pwned` \\",
]
ALL = b" ".join(reversed(NAMES))
SECOND = 10**9


def write_capture(folder):
    """A capture in which every string is hostile, and weights have fractions."""
    each = list(enumerate(NAMES))
    source = b"\n".join(NAMES) + b"\n"
    path = folder / "hostile.opflame"
    path.write_bytes(c.capture(
        c.rows(c.RUNS, (*[ALL] * 6, 2, 1, 1, 0, 10**15, 0, 2 * SECOND)),
        c.rows(c.EVENTS, (NAMES[5] + ALL, NAMES[4] + ALL), ("cpu-clock", "nanoseconds")),
        c.rows(c.MODULES, *((b"/" + name, *[name] * 4, ALL, 1, 15, 62) for name in NAMES)),
        c.rows(c.FILES, *((b"/src/" + name, i, 1, source) for i, name in each)),
        c.rows(c.FUNCTIONS, *((name, i, i, 1) for i, name in each)),
        c.rows(c.LOCATIONS, *((i, i, i + 1) for i, _ in each)),
        c.rows(c.FRAMES, *((16, i, i) for i, _ in each)),
        c.rows(c.STACKS, (None, 0), *((0, i) for i, _ in each)),
        c.rows(c.PROCESSES, *((name, name, 0, None, i + 1) for i, name in each)),
        c.rows(c.THREADS, *((name, i, i + 1) for i, name in each)),
        c.rows(c.CODE, *((i, 16, b"\xe8\x0b\0\0\0\xc3") for i, _ in each)),
        c.rows(c.CODE_LINES, *((address, i, i) for i, _ in each for address in (16, 32))),
        c.rows(c.COUNTERS, *((name, name, name * (i % 2), 0, None, 65535, 9, 3, 2)
                             for i, name in each)),
        c.rows(c.LOADS, (0, SECOND, 0.5, 0.25)),
        c.rows(c.WARNINGS, (ALL, ALL)),
        c.rows(c.LABELS, (ALL, ALL)),
        *(c.samples(event, *(((i + 1) * SECOND // 10, 1234567.25 * (i + 1), i + 1, i, 99, i % 2, 0)
                             for i, _ in each)) for event in (0, 1))))
    return path


def extreme_capture(seed):
    """The bytes of a sound capture whose numbers are at the ends of their ranges."""
    pick = random.Random(seed).choice
    three = range(3)

    def u32():
        return pick([0, 1, 2, 2**31, 2**32 - 1])

    def u64():
        return pick([0, 1, SECOND, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1])

    def real():
        return pick([0, 5e-324, 1, 0.5, 2.0**63, 2.0**64, 1e99][:1 + seed % 7])

    def optional():
        return pick([None, *three])

    return c.capture(
        c.rows(c.RUNS, *(("a", *[""] * 5, pick([0, 1, 8192]), pick(three), pick(three), u32(),
                          *(u64() for _ in range(7))) for _ in three)),
        c.rows(c.EVENTS, *((name, unit, u64(), u64(), u32()) for name, unit in [
            ("cpu-clock", "nanoseconds"), ("off-cpu", "nanoseconds"),
            ("", pick(["", "bytes", "1e999 Joules", "seconds", "events"]))])),
        c.rows(c.MODULES, *((path, *[""] * 5, pick([0, 1, 1, 2, 3]), u32(), pick([0, 3, 62, 183]),
                             u64()) for path in ("/program", "", "["))),
        c.rows(c.FILES, *((f"/{i}.c", pick(three), u32(), pick([None, b"", b"a\nb\n"]))
                          for i in three)),
        c.rows(c.FUNCTIONS, *((name, pick(three), optional(), u32(), u32())
                              for name in ("main", "", "f"))),
        c.rows(c.LOCATIONS, *((i, optional(), u32(), pick([None, *range(i)])) for i in three)),
        c.rows(c.FRAMES, *((u64(), pick(three), i) for i in three)),
        c.rows(c.STACKS, *((pick([None, *range(i)]), pick(three)) for i in three)),
        c.rows(c.PROCESSES, *(("", "", optional(), pick([None, *range(i)]), u32(), u64(), u64())
                              for i in three)),
        c.rows(c.THREADS, *(("", pick(three), u32(), u64(), u64()) for _ in three)),
        c.rows(c.CODE, *((i, u64(), pick([b"", b"\xeb\xfe\x90\xc3"])) for i in three)),
        c.rows(c.CODE_LINES, *((u64(), pick(three), pick(three)) for _ in three)),
        c.rows(c.ARCS, *((optional(), optional(), pick(three), real()) for _ in three)),
        c.rows(c.COUNTERS, *((name, pick(["nanoseconds", "events"]), "", pick(three), optional(),
                              pick([0, 8191, 65535]), u64(), u64(), u64())
                             for name in ("task-clock", "cycles", "instructions"))),
        c.rows(c.LOADS, *((pick(three), u64(), real(), real(), u64(), u64(), u64(), u64())
                          for _ in three)),
        *(c.samples(event, *((u64(), real(), optional(), optional(), u32(), pick([None, 0, 8191]),
                              pick([0, 1, 255])) for _ in range(6))) for event in three))


def comma_locale(folder):
    """Builds a German locale in `folder`, and returns the variables that select it."""
    return {**locale_variables(folder, "de_DE"), "LANGUAGE": "en"}
