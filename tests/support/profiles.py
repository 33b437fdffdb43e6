"""Small profiles with known weights, for the window's tests."""

import random

STACKS = """app;main;parse;read 30
app;main;parse;scan 10
app;main;solve;solve;solve;step 50
app;main;write 10
"""


def write_stacks(folder):
    path = folder / "app.folded"
    path.write_text(STACKS)
    return path


def write_random_recursion(folder):
    """`solve` has a tiny share, and under it `a` and `b` call each other in 600,000 stacks."""
    toss = random.Random(1)
    path = folder / "recursion.folded"
    path.write_text("main;work 1000000000\n" + "".join(
        f"main;solve;{';'.join(toss.choices('ab', k=toss.choice([3, 400])))} 1\n"
        for _ in range(3000)))
    return path


def write_script(path, samples):
    """Writes perf script text of (thread, tid, cpu, seconds, function), each worth 1 ms."""
    path.write_text("".join(
        f"{thread} 100/{tid} [{cpu:03}] {100 + time:.6f}: 1000000 cpu-clock:\n"
        f"\t1000 {function}+0x1 (/opt/app)\n\n" for thread, tid, cpu, time, function in samples))
    return path


def write_phases(folder):
    """One second: `boss` runs `early` and then `late`, and `helper` runs `aside` at the end."""
    samples = [("boss", 100, 0, i / 1000, "early" if i < 500 else "late") for i in range(1000)]
    samples += [("helper", 101, 1, i / 1000, "aside") for i in range(900, 1000)]
    return write_script(folder / "phases.txt", sorted(samples, key=lambda sample: sample[3]))
