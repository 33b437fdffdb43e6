"""A made-up second in the life of an editor, with a wait, stalls, frames, marks and readings."""

from support import captures as c

MS = 10**6
SPANS, SERIES, READINGS = 273, 275, 276
STALL, MARK, FRAME = 1, 2, 3
COUNTER, RESIDENT = 0, 1
NAMES = ["main", "load", "parse", "read", "paint", "work", "<b>&odd"]
# Each stack is (parent, function).
STACKS = [(None, 0), (0, 1), (1, 2), (1, 3), (0, 4), (None, 5), (5, 6)]
PARSE, READ, PAINT, ODD = 2, 3, 4, 6


def table(number, kinds, rows):
    return c.chunk(number, c.encode_rows("d" + kinds, [(i, *row) for i, row in enumerate(rows)], 0))


def running(stack, thread, start, end):
    return [(time * MS, MS, stack, thread, 1, 0, 0) for time in range(start + 1, end + 1)]


def span(kind, start, end, name="", thread=None):
    return start * MS, end * MS, 0, 0, thread, kind, name, "", "", 0


def write_story(folder):
    """`editor` parses until 300 ms, waits in `read` until 500 ms and then paints. `helper` works
    from 900 ms on."""
    samples = running(PARSE, 0, 0, 300) + running(PAINT, 0, 500, 1000) + running(ODD, 1, 900, 1000)
    spans = [span(STALL, 100, 200, thread=0), span(STALL, 300, 500, thread=0),
             span(FRAME, 600, 610), span(FRAME, 700, 750), span(MARK, 700, 740, "layout <i>")]
    path = folder / "story.opflame"
    path.write_bytes(c.capture(
        c.rows(c.RUNS, ("editor", "", "", "", "", "", 2, 1, 1, 0, 0, 0, 1000 * MS)),
        c.rows(c.EVENTS, ("cpu-clock", "nanoseconds"), ("off-cpu", "nanoseconds")),
        c.rows(c.MODULES, ("/opt/editor", "", "editor")),
        c.rows(c.FUNCTIONS, *((name, 0) for name in NAMES)),
        c.rows(c.LOCATIONS, *((i,) for i in range(len(NAMES)))),
        c.rows(c.FRAMES, *((i, 0, i) for i in range(len(NAMES)))),
        c.rows(c.STACKS, *STACKS),
        c.rows(c.PROCESSES, ("editor", "editor", 0, None, 100)),
        c.rows(c.THREADS, ("editor", 0, 100), ("helper", 0, 101)),
        table(SPANS, "ddiiiutttd", spans),
        table(SERIES, "iiutttt", [(0, 0, RESIDENT, "bytes", "", "", ""),
                                  (0, 0, COUNTER, "", "fps", "Frames a second", "gtk")]),
        table(READINGS, "idr", [(0, 0, 10**7), (0, 250 * MS, 48 * 10**6), (1, 600 * MS, 60),
                                (1, 750 * MS, 22.5)]),
        c.samples(0, *sorted(samples)),
        c.samples(1, (500 * MS, 200 * MS, READ, 0, 1, 0, 0))))
    return path
