"""Qt's and asyncio's event loops, with stalls that are reported as loops.c reports its own."""

import asyncio
import sys
import time

TICK = 0.005


def turns():
    """Each step is one turn's work."""
    for name, stall in ("computes", computes), ("sleeps", lambda: time.sleep(0.08)):
        for _ in range(20):
            earlier = time.monotonic_ns()
            yield
        start = time.monotonic_ns()
        stall()
        print("TRUTH", name, earlier, start, time.monotonic_ns())
    yield


def computes():
    end = time.monotonic() + 0.08
    while time.monotonic() < end:
        pass


def run_qt():
    from PyQt5 import QtCore, QtWidgets
    application = QtWidgets.QApplication([])
    window = QtWidgets.QLabel("loops")
    window.show()
    steps, timer = turns(), QtCore.QTimer()
    timer.timeout.connect(lambda: next(steps, True) and application.quit())
    timer.start(round(TICK * 1000))
    application.exec()


async def run_asyncio():
    for _ in turns():
        await asyncio.sleep(TICK)


computes()
run_qt() if sys.argv[1] == "qt" else asyncio.run(run_asyncio())
computes()
