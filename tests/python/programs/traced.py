"""Runs parts of the standard library under the library of tracer.c.
Usage: python3 traced.py LIBRARY EVENTS NODES SECONDS"""

import ast
import ctypes
import difflib
import io
import pydoc
import sys
import textwrap
import time
import tokenize
import zlib
from pathlib import Path


def work(seconds):
    source = Path(textwrap.__file__).read_text()
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        text = ast.unparse(ast.parse(source))
        list(difflib.unified_diff(source.splitlines(), text.splitlines()))
        sorted(tokenize.generate_tokens(io.StringIO(text).readline), key=lambda token: token.string)
        zlib.compress(pydoc.render_doc(textwrap).encode() * 5)


library = ctypes.PyDLL(sys.argv[1])
library.start()
work(float(sys.argv[4]))
library.stop(sys.argv[2].encode(), sys.argv[3].encode())
