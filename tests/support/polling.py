"""Reads from /proc how long a main loop means to sleep, which tells when its next timer is due."""

import ctypes
import math
import platform
import struct
from pathlib import Path

import pytest

# GLib sleeps in poll(), and its newer versions in ppoll().
SYSTEM_CALLS = {"x86_64": {"7": "poll", "271": "ppoll"}, "aarch64": {"73": "ppoll"}}


def poll_timeout(pid):
    """The timeout in seconds with which the main thread of a child sleeps, or 0 if it does not."""
    if platform.machine() not in SYSTEM_CALLS:
        pytest.skip("this machine's number for poll() is not known")
    number, *arguments = Path(f"/proc/{pid}/syscall").read_text().split()
    call = SYSTEM_CALLS[platform.machine()].get(number)
    if not call:
        return 0
    timeout = int(arguments[2], 16)
    if call == "poll":
        milliseconds = ctypes.c_int(timeout).value
        return math.inf if milliseconds < 0 else milliseconds / 1000
    if not timeout:
        return math.inf
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(timeout)
        seconds, nanoseconds = struct.unpack("qq", memory.read(16))
    return seconds + nanoseconds / 1e9
