"""Captures that are small on disk and have very many rows of one kind."""

from support import captures
from support.captures import varint

LONG = "n" * 60000
UP = object()


def many(table, n, *columns, first=0):
    """A chunk of `n` rows. A column is a value for all of them, a function of the row's number, or
    UP for a number that rises by one."""
    def encode(kind, value):
        if value is UP and kind == "d":
            return b"\2" * n
        if value is UP or callable(value):
            return b"".join(captures.encode(kind, i if value is UP else value(i), 0, first + i)
                            for i in range(n))
        if kind == "d":
            return captures.encode(kind, value or 0, 0, 0) + bytes(n - 1)
        return captures.encode(kind, value, 0, 0) * n

    kinds = captures.COLUMNS[table]
    values = [*columns, *({"t": "", "u": 0, "r": 0}.get(kind) for kind in kinds[len(columns):])]
    encoded = [encode(kind, value) for kind, value in zip(kinds, values)]
    if table == captures.SAMPLES:
        return captures.chunk(table, b"\0" + captures.join_columns(n, encoded))
    return captures.chunk(table, captures.join_columns(n, [varint(2 * first) + b"\2" * (n - 1),
                                                           *encoded]))


def crowded(kind, n, name="a"):
    """A capture with `n` of one kind of thing, and one of each other, which is called `name`."""
    def count(*kinds):
        return n if kind in kinds else 1

    def each(*kinds):
        return UP if kind in kinds else 0

    def named(*kinds):
        return hex if kind in kinds else name

    in_code = ("modules", "files", "functions", "lines")
    in_tasks = ("runs", "processes", "threads", "counters")
    n_samples = count(*in_code, *in_tasks, "stacks", "inlined")
    depth = 1000 if kind == "inlined" else 1
    n_stacks = max(count(*in_code, "stacks", "inlined") // depth, 1)
    locations = (many(captures.LOCATIONS, depth, 0, 0, UP, lambda i: i - 1 if i else None)
                 if kind == "inlined" else
                 many(captures.LOCATIONS, count(*in_code), each(*in_code[:3]), each(*in_code[:2]),
                      lambda i: i + 1))
    is_tree = kind in ("stacks", "inlined")
    return captures.capture(
        many(captures.RUNS, count("runs"), named("runs")),
        captures.rows(captures.EVENTS, ("e",)),
        many(captures.MODULES, count("modules"), named("modules")),
        many(captures.FILES, count(*in_code[:2]), named(*in_code[:2]), each("modules")),
        many(captures.FUNCTIONS, count(*in_code[:3]), named(*in_code[:3]), each("modules"),
             each(*in_code[:2])),
        locations,
        many(captures.FRAMES, count(*in_code), UP, each("modules"), each(*in_code) or depth - 1),
        many(captures.STACKS, n_stacks, (lambda i: i - 1 if i else None) if is_tree else None,
             each(*in_code)),
        many(captures.PROCESSES, count(*in_tasks[:2]), named(*in_tasks[:2]), "", each("runs"), None,
             UP),
        many(captures.THREADS, count(*in_tasks), named(*in_tasks), each(*in_tasks[:2]), UP),
        many(captures.COUNTERS, count("counters"), "c", "", "", 0, each("counters"), 65535, 5),
        many(captures.SAMPLES, min(n_samples, n_stacks) if is_tree else n_samples, UP, 1,
             UP if n_stacks > 1 else 0, each(*in_tasks), 1, 0))
