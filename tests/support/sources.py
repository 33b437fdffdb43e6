"""Recordings whose source is in unusual places."""

import shutil

from support.programs import WORKLOADS, compile_program, record


def marked_line(name, mark):
    """The number of the line of a workload that holds `mark`."""
    lines = (WORKLOADS / name).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if mark in text)


HOT_LINE = marked_line("split.c", "/* HOT */")


def record_split(folder, *flags, prepare=lambda source, program: None, name="split.c"):
    """Builds split.c in `folder`, calls `prepare`, and returns a short recording of it."""
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / name
    shutil.copy(WORKLOADS / "split.c", source)
    program = compile_program(source, folder / "split", *flags)
    prepare(source, program)
    return record(folder / "split.opflame", "-e", "cpu-clock", program, 60)


def record_split_without_source(folder, *flags):
    """The same, but split.c is gone before the run, so the capture has no copy of it."""
    return record_split(folder, *flags, prepare=lambda source, program: source.unlink())
