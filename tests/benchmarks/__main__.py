"""Runs the benchmarks that are named, or all of them."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

NAMES = ["chart", "huge", "live", "memory", "opening", "python", "recording", "recursion", "replay",
         "scale", "stacks", "window"]

if not set(sys.argv[1:]) <= set(NAMES):
    sys.exit(f"The benchmarks are: {', '.join(NAMES)}")
os.environ.update(LC_ALL="C.UTF-8", DEBUGINFOD_URLS="")
for name in sys.argv[1:] or NAMES:
    print(f"== {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="opflame-benchmark-") as folder:
        importlib.import_module(f"benchmarks.{name}").main(Path(folder))
