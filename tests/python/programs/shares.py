"""Takes turns at three kinds of work, in steps that are shorter than a sample's period, with a
sleep now and then. Prints each one's share of the CPU time."""

import os
import random
import sys
import time
import zlib

DATA = os.urandom(4000)


def count():
    for _ in range(8000):
        pass


def add():
    return sum(i * i for i in range(2000))


def squeeze():
    zlib.compress(DATA)


def nap():
    time.sleep(0.0005)


spent = dict.fromkeys([count, add, squeeze], 0)
choice = random.Random(1).choice
while sum(spent.values()) < float(sys.argv[1]):
    for step in [choice(list(spent)) for _ in range(20)]:
        start = time.thread_time()
        step()
        spent[step] += time.thread_time() - start
    nap()
print(*(each / sum(spent.values()) for each in spent.values()))
