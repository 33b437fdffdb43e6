"""Checks offsets and line tables with the library of layout.c, and prints how many it checked."""

import argparse
import asyncio.base_events
import ctypes
import sys
from pathlib import Path

library = ctypes.PyDLL(sys.argv[1])
library.check_layout.restype = ctypes.c_char_p
assert library.check_layout() is None, library.check_layout()

sources = [Path(module.__file__).read_text() for module in (argparse, asyncio.base_events)]
sources.append("f(" + "\n" * 70000 + "x" + " " * 5000 + "+ y)")
codes = [compile(source, "source", "exec") for source in sources]
for code in codes:
    codes += [constant for constant in code.co_consts if isinstance(constant, type(code))]
    lines = (ctypes.c_int * (len(code.co_code) // 2))()
    library.find_lines(code.co_linetable, len(code.co_linetable), code.co_firstlineno, lines,
                       len(lines))
    for start, end, line in code.co_lines():
        assert not line or set(lines[start // 2:end // 2]) == {line}, (code, start)
print(len(codes))
