"""What recording allocations costs, beside heaptrack."""

import shutil
import statistics
from pathlib import Path

from benchmarks.measuring import ROUNDS, report, run, skip
from support.programs import CLI, WORKLOADS, compile_program


def measure(folder: Path, *command: object) -> list[tuple[float, ...]]:
    """For each round, the program's own seconds alone, under Opflame and under heaptrack."""
    def seconds(*wrapper: object) -> float:
        run(*wrapper, *command, folder / "seconds")
        return float((folder / "seconds").read_text())

    return [(seconds(), seconds(CLI, "record", "--allocations", "-o", folder / "c"),
             seconds("heaptrack", "-o", folder / "track")) for _ in range(ROUNDS)]


def describe(rounds: list[tuple[float, ...]], folder: Path) -> str:
    alone, ours, theirs = map(statistics.median, zip(*rounds))
    sizes = [path.stat().st_size // 1000 for path in (folder / "c", *folder.glob("track.*"))]
    return (f"{alone:.2f} s alone, {ours:.2f} s recorded, {theirs:.2f} s under heaptrack; "
            f"{sizes[0]} kB against {sizes[1]} kB")


def main(folder: Path) -> None:
    if not shutil.which("heaptrack"):
        skip("allocations", "heaptrack is not installed")
        return
    program = compile_program(WORKLOADS / "string-map.cpp", folder / "string-map")

    rounds = measure(folder, program, 15)
    report("slowdown of a map of strings",
           statistics.median(100 * (ours / alone - 1) for alone, ours, _ in rounds),
           describe(rounds, folder), at_most=10, unit="%")
    rounds = measure(folder, program, "bare")
    report("a bare loop, against heaptrack",
           statistics.median(theirs / ours for _, ours, theirs in rounds),
           describe(rounds, folder), at_least=3)
