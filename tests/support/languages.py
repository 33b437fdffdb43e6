"""Runs programs in another language, through locales that are private to the tests."""

import ast
import functools
import gettext
import re
import subprocess
from pathlib import Path

import pytest

from support import captures as c
from support.programs import BUILD, LEAK_OPTIONS, need

LOCALES = {"fr": "fr_FR", "pl": "pl_PL", "ru": "ru_RU"}


def locale_variables(folder, name):
    """Builds a locale such as "fr_FR" in `folder`, and returns the variables that select it."""
    need("localedef")
    target = folder / f"{name}.UTF-8"
    if not target.exists():
        if subprocess.run(["localedef", "-i", name, "-f", "UTF-8", target]).returncode != 0:
            pytest.skip("the sources of locales are not installed")
    return {"LOCPATH": str(folder), "LC_ALL": target.name, "LANGUAGE": "",
            "LSAN_OPTIONS": LEAK_OPTIONS}


def read_catalogue(path):
    """The messages of a .po file, each a dictionary of its keywords and its "comments"."""
    messages = []
    for block in Path(path).read_text(encoding="utf-8").split("\n\n"):
        message = {"comments": ""}
        for line in block.splitlines():
            if line.startswith("#"):
                message["comments"] += line + "\n"
            elif line.startswith('"'):
                message[next(reversed(message))] += ast.literal_eval(line)
            else:
                keyword, text = line.split(" ", 1)
                message[keyword] = ast.literal_eval(text)
        messages.append(message)
    return [message for message in messages if message.get("msgid")]


@functools.cache
def translations(language):
    """The built catalogue, as Python's own gettext reads it."""
    return gettext.translation("opflame", BUILD / "po", [language])


def fill(wording, *arguments):
    """What printf would make of `wording`, given arguments that are formatted already."""
    following = iter(arguments)
    return re.sub(r"%(?:(\d)\$)?[\d'.*lz]*([a-z%])",
                  lambda m: "%" if m[2] == "%" else str(arguments[int(m[1]) - 1] if m[1] else
                                                        next(following)), wording)


def write_capture(path, n_samples, warning=None):
    """Samples of a millisecond each: 3 in 4 are in busy(), and the others in main()."""
    in_busy = n_samples - n_samples // 4
    path.write_bytes(c.capture(
        c.rows(c.RUNS, ("./prog", *[""] * 5, 2, 0, 1, 0, 10**15, 0, 1_250_000_000)),
        c.rows(c.EVENTS, ("cpu-clock", "nanoseconds")),
        c.rows(c.MODULES, ("/prog", "prog", "", "", "", "", 1, 15, 62)),
        c.rows(c.FILES, ("/prog.c", 0, 1, "naïve();\nщи();\n".encode())),
        c.rows(c.FUNCTIONS, ("main", 0, 0, 1), ("busy", 0, 0, 2)),
        c.rows(c.LOCATIONS, (0, 0, 1), (1, 0, 2)),
        c.rows(c.FRAMES, (16, 0, 0), (32, 0, 1)),
        c.rows(c.STACKS, (None, 0), (0, 1)),
        c.rows(c.PROCESSES, ("prog", "prog", 0, None, 7)),
        c.rows(c.THREADS, ("prog", 0, 7)),
        *([c.rows(c.WARNINGS, ("notice", warning))] if warning else []),
        c.samples(0, *((1000 * (i + 1), 10**6, int(i < in_busy), 0, 1, 0, 0)
                       for i in range(n_samples)))))
    return path
