"""Builds a board's messages, by recorder/remote/wire.h and not by the engine's code."""

import struct

(START, STOP, DISCARD, PAUSE, SIGNAL, RESIZE, ANSWER, RELEASE, ALIVE, DATA, TAKEN, STATUS, LOG,
 QUESTION, PROGRAM, FINISHED) = range(16)
INPUT, OUTPUT, ERRORS, CAPTURE = range(4)
RECORDED, LEFT, ENDING, GONE = range(1, 5)
GREETING = b"\nopflame serves\n"
TOTALS = struct.pack("<4Qd3?5x", 10**9, 5, 0, 0, 5.0, False, False, False)


def message(kind, body=b"\0", run=1):
    return struct.pack("<III", kind, run, len(body)) + body


def data(stream, content):
    return message(DATA, struct.pack("<I", stream) + content)


def text(kind, content):
    return message(kind, content + b"\0")


def program(state, has_command=False, pid=7, status=-1, end_signal=0, name=b"app"):
    return message(PROGRAM, struct.pack("<I?3xiii", state, has_command, pid, status, end_signal)
                   + name + b"\0")


def finished(outcome=1, status=0, code=-1, error=b""):
    return message(FINISHED, struct.pack("<II", outcome, status) + TOTALS + struct.pack("<i", code)
                   + error + b"\0")


def whole_run(capture):
    return (program(RECORDED, True) + data(CAPTURE, capture) + message(STATUS, TOTALS)
            + program(GONE, status=0) + finished())
