import os
import socket
import subprocess

import pytest

from formats.views import events, rows, stacks, write
from support.programs import CLI, cli, cli_json, compile_program, need

MPI_PROGRAM = """
#include <mpi.h>
#include <time.h>
__attribute__((noinline)) void work(double seconds)
{
  for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;)
    for (volatile int i = 0; i < 100000; i++) {}
}
int main(int argc, char **argv)
{
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  work(rank == 2 ? 0.3 : 0.1);
  return MPI_Finalize();
}
"""


@pytest.mark.slow
def test_the_ranks_of_a_real_mpi_job_merge_and_separate_again(tmp_path):
    need("mpirun", "mpicc")
    compile_program(write(tmp_path, MPI_PROGRAM, "app.c"), tmp_path / "app", compiler="mpicc")
    root = ["--allow-run-as-root"] * (os.geteuid() == 0)
    subprocess.run(["mpirun", *root, "--oversubscribe", "--mca", "btl", "self,vader", "-n", "4",
                    CLI, "record", "-e", "cpu-clock", "-o", "run.%r.opflame", "./app"],
                   cwd=tmp_path, check=True, timeout=300, stdin=subprocess.DEVNULL)
    parts = [tmp_path / f"run.{rank}.opflame" for rank in range(4)]
    merged = tmp_path / "all.opflame"
    cli("merge", "-o", merged, *parts)

    by_rank = rows(merged, "--by", "rank")
    for rank, part in enumerate(parts):
        assert by_rank[str(rank)]["self"] == events(part)["cpu-clock"]["weight"]
    assert next(iter(rows(merged, "--by", "rank", "--focus", "work"))) == "2"
    assert list(rows(merged, "--by", "host")) == [socket.gethostname()]
    assert rows(*parts) == rows(merged)
    # The ranks ran at the same time, so they all have samples before any has ended.
    assert len(rows(merged, "--by", "rank", "--time", f"0-{duration(parts[0])}")) == 4


def duration(capture):
    return cli_json("info", capture)["runs"][0]["elapsed"] / 1e9


def test_files_of_different_formats_merge(tmp_path):
    text = write(tmp_path, "app 1 1.000000: 5 cycles:\n\t10 f (/app)\n\n", "text")
    other = write(tmp_path, "app 1 900.000000: 7 cycles:\n\t10 f (/app)\n\n", "other")
    cli("merge", "-o", tmp_path / "all", text, other, write(tmp_path, "a;b 2\n", "folded"))
    assert stacks(tmp_path / "all") == {"app;f": 12}
    assert stacks(tmp_path / "all", "--event", "samples") == {"a;b": 2}
    assert events(tmp_path / "all")["cycles"]["threads"] == 2


def test_a_capture_can_be_merged_into_itself(tmp_path, split_capture):
    path = write(tmp_path, split_capture.read_bytes())
    cli("merge", "-o", path, path, split_capture)
    assert stacks(path) == {stack: 2 * weight for stack, weight in stacks(split_capture).items()}


@pytest.mark.parametrize("bad", ["absent", "junk"])
def test_one_bad_file_is_named_and_nothing_is_overwritten(tmp_path, bad):
    write(tmp_path, "no profile", "junk")
    output = write(tmp_path, "earlier", "out")
    result = cli("merge", "-o", output, write(tmp_path, "a 1\n"), tmp_path / bad, status=1)
    assert bad in result.stderr and output.read_text() == "earlier"


def test_merge_needs_an_output(tmp_path):
    assert "-o" in cli("merge", write(tmp_path, "a 1\n"), status=2).stderr


def test_events_of_one_name_and_different_units_stay_apart(tmp_path):
    counted = write(tmp_path, "app 1 1.000000: cycles:\n\t10 f (/app)\n\n", "counted")
    weighed = write(tmp_path, "app 1 1.000000: 7 cycles:\n\t10 g (/app)\n\n", "weighed")
    assert rows(counted, weighed, "--event", "cycles (events)")["g"]["self"] == 7
