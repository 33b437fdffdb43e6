"""Spends a little CPU time in each of the ways in which Python code can run."""

import asyncio
import ctypes
import json
import multiprocessing
import subprocess
import sys
import threading
import time

SECONDS = 0.04


def spin(seconds=SECONDS):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):
            pass


class Größe:
    def method(self):
        def inner():
            (lambda: spin())()
        inner()


def produce():
    for _ in range(20):
        yield spin(SECONDS / 20)


def relay():
    yield from produce()


async def leaf():
    await asyncio.sleep(0)
    spin()


async def task():
    await leaf()


def recurse(depth):
    return recurse(depth - 1) if depth else spin()


def recurse_natively(depth):
    return list(map(recurse_natively, [depth - 1])) if depth else spin(3 * SECONDS)


def in_thread():
    spin()


def in_fork():
    spin()


def compare(first, second):
    spin(SECONDS / 4)
    return 0


def sort_natively():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 4)(), 4, 4, callback)


def use_library():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        json.dumps(list(range(1000)), indent=1)


def generate():
    for number in range(8):
        names = {"spin": spin}
        exec(f"def made_{number}(): spin({SECONDS / 4})", names)
        names.pop(f"made_{number}")()


def main():
    Größe().method()
    list(relay())
    asyncio.run(task())
    recurse(900)
    recurse_natively(150)
    sort_natively()
    use_library()
    generate()
    for worker in (multiprocessing.get_context("fork").Process(target=in_fork),
                   threading.Thread(target=in_thread)):
        worker.start()
        worker.join()
    subprocess.run([sys.executable, "-c", "def in_child(): sum(range(4000000))\nin_child()"])


main()
