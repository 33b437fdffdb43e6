"""A capture with waits, stalls, marks, periods and a heap, whose names are all hostile."""

import random

from support import captures as c
from support.hostile import ALL, NAMES, SECOND
from support.stories import MS, READINGS, SERIES, SPANS, table

CAUSES, HOLDINGS, TIMINGS = 274, 277, 278
WAIT_FUNCTION, HEAP_EVENT, OWN_MODULE = 8, 32, 15
LOCK, FILE = 3, 7
BOOT_STAGE, UNIT = 8, 9
PERIOD, WAKEUP, WAKER = range(3)
PAGES = ["Time Chart", "Memory", "Stalls", "Latency", "Waits", "Marks"]


def eventful_capture(seed=None, names=NAMES, is_boot=False):
    """With a seed, one number in four of those tables is at an end of its range."""
    choose = random.Random(seed)
    each = list(enumerate(names))
    n = len(names)

    def vary(number, extremes=(0, 1, 2**63 - 1, 2**63, 2**64 - 1)):
        return choose.choice(extremes) if seed and choose.random() < 0.25 else number

    def real(number):
        return vary(number, (0, 5e-324, 0.5, 2.0**64, 1e99))

    def moment(i):
        return (i + 1) * 150 * MS

    spans = [(*sorted([vary(moment(i)), vary(moment(i) + (10 + 15 * i) * MS)]), 0, 0, i % 2, kind,
              name, name, name, vary(0)) for kind in range(1, BOOT_STAGE) for i, name in each]
    boot = [(BOOT_STAGE, "firmware", "", 0), (BOOT_STAGE, "kernel", "", 0),
            (UNIT, "dev-a\\x2db.device", "", 3), (UNIT, "a.service", "dev-a\\x2db.device", 1),
            (UNIT, "a.target", "a.service", 0)]
    if is_boot:
        spans += [(*sorted([vary(moment(i - 2)), vary(moment(i - 1))]), 0, None, None, kind, name,
                   "", group, value) for i, (kind, name, group, value) in enumerate(boot, 1)]
        spans += [(moment(1), 2 * SECOND, 0, None, None, BOOT_STAGE, name, "", "a.target", 0)
                  for name in ("userspace", "recording")]
    timings = [(thread, *row) for thread in (0, 1) for row in [
        (PERIOD, "", 4 * MS, 400), (PERIOD, "", vary(100 * MS), vary(1)),
        (WAKEUP, "", vary(5000), vary(400)), (WAKEUP, "", vary(100 * MS), 1),
        *((WAKER, name, 0, vary(i + 1)) for i, name in each)]]
    return c.capture(
        c.rows(c.RUNS, (*[ALL] * 6, 2, 1, 1, 0, 10**15, 0, 2 * SECOND)),
        c.rows(c.EVENTS, ("cpu-clock", "nanoseconds"), ("off-cpu", "nanoseconds"),
               ("allocated", "bytes", 0, 1, HEAP_EVENT), ("peak", "bytes", 0, 1, HEAP_EVENT)),
        c.rows(c.MODULES, (b"/" + ALL, "", ALL, "", "", "", 1, OWN_MODULE, 62)),
        c.rows(c.FILES, (b"/src/" + ALL, 0, 1, b"\n".join(names))),
        c.rows(c.FUNCTIONS, *((name, 0, 0, 1) for name in names),
               *((name, 0, None, 0, WAIT_FUNCTION) for name in names)),
        c.rows(c.LOCATIONS, *((i, 0, i + 1) for i in range(n)), *((n + i,) for i in range(n))),
        c.rows(c.FRAMES, *((16 * i, 0, i) for i in range(2 * n))),
        c.rows(c.STACKS, (None, 0), *((0, i) for i in range(1, n)),
               *((i, n + i) for i in range(n))),
        table(c.PROCESSES, "ttiiuddut", [(ALL, ALL, 0, None, 1, 0, 0, 0, "a.service" * is_boot)]),
        c.rows(c.THREADS, (ALL, 0, 1), (names[0], 0, 2)),
        table(SPANS, "ddiiiutttd", spans),
        table(CAUSES, "iutid", [(n + i, [LOCK, FILE][i % 2], name, 1, 0) for i, name in each]),
        table(SERIES, "iiutttt", [(0, 0, kind, names[4], ALL, ALL, ALL) for kind in range(3)]),
        table(READINGS, "idr", [(series, vary(moment(i)), real(10**7 * (i + 1)))
                                for series in range(3) for i in range(n)]),
        table(HOLDINGS, "diir", [(vary(moment(i)), 0, i, real(10**6 * (i + 1))) for i in range(n)]),
        table(TIMINGS, "iutdd", timings),
        c.samples(0, *((moment(i) + 40 * MS, 40 * MS, i, i % 2, 40, 0, 0) for i in range(n))),
        c.samples(1, *((moment(i) + 140 * MS, 100 * MS, n + i, 0, 1, 0, 0) for i in range(n))),
        *(c.samples(event, *((moment(i), real(10**6), i, 0, 1, 0, 0) for i in range(n)))
          for event in (2, 3)))
