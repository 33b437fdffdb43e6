import os
import re
import shutil
import struct
import subprocess

import pytest

from formats.views import events, refusal, rows, stacks, warnings, write
from support.programs import cli, cli_json

EVENT = "CPU_CLK_UNHALTED.100000.0"


class Session:
    """Writes a sample folder as operf does."""

    def __init__(self, folder, program, order="<", header_size=72, path=None):
        self.folder, self.order, self.header_size = folder, order, header_size
        self.image = f"{{root}}{path or program}"
        self.modified = int(program.stat().st_mtime)
        symbols = subprocess.run(["nm", program], capture_output=True, text=True).stdout
        self.at = {name: int(address, 16) + 1
                   for address, name in re.findall(r"^(\w+) T (\w+)$", symbols, re.M)}
        folder.mkdir(parents=True)
        write(folder, f"sizeof_struct_opd_header {header_size}\n", "abi")

    def file(self, relative, counts):
        header = struct.pack(self.order + "4sI32xQ", b"DAE\n", 0x13, self.modified)
        nodes = [struct.pack(self.order + "QI4x", *node) for node in [(0, 0), *counts.items()]]
        path = self.folder / "samples/current" / self.image / "{dep}" / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header.ljust(self.header_size, b"\0")
                         + struct.pack(self.order + "II24x", 128, len(nodes)) + b"".join(nodes))
        return path

    def samples(self, name=EVENT + ".all.all.all", **counts):
        return self.file(f"{self.image}/{name}", {self.at[f]: n for f, n in counts.items()})

    def arcs(self, *arcs):
        self.file(f"{self.image}/{{cg}}/{self.image}/{EVENT}.all.all.all",
                  {self.at[caller] << 32 | self.at[callee]: n for caller, callee, n in arcs})


@pytest.mark.parametrize("order, header_size", [("<", 72), (">", 72), ("<", 64)])
def test_arcs_give_an_estimated_tree(tmp_path, split, order, header_size):
    session = Session(tmp_path / "data", split, order, header_size)
    session.samples(spin=990, run=10)
    session.arcs(("half", "spin", 487), ("third", "spin", 301), ("fifth", "spin", 202),
                 ("run", "half", 487), ("run", "third", 301), ("run", "fifth", 202),
                 ("main", "run", 1000))
    assert stacks(session.folder, "--no-inline") == {
        "split;main;run": 10, "split;main;run;half;spin": 487, "split;main;run;third;spin": 301,
        "split;main;run;fifth;spin": 202}
    assert events(session.folder)["CPU_CLK_UNHALTED"]["samples"] == 1000
    assert "estimate" in warnings(session.folder)


def test_cycles_of_calls_lose_no_sample(tmp_path, split):
    session = Session(tmp_path / "data", split)
    session.samples(half=7, third=5, fifth=3, spin=2)
    session.arcs(("main", "half", 1), ("half", "third", 9), ("third", "half", 9),
                 ("third", "third", 4), ("fifth", "spin", 1), ("spin", "fifth", 1))
    found = stacks(session.folder, "--no-inline")
    assert (found["split;main;half"], found["split;main;half;third"]) == (7, 5)
    assert sum(found.values()) == 17


def test_threads_cpus_and_events_stay_apart(tmp_path, split):
    session = Session(tmp_path / "data", split)
    session.samples(EVENT + ".10.11.0", spin=30)
    session.samples(EVENT + ".10.12.1", spin=10)
    session.samples("l2.rqsts.5000.63.10.12.1", half=4)
    by_thread = cli_json("report", session.folder, "--by", "thread")["rows"]
    assert [(row["pid"], row["tid"], row["self"]) for row in by_thread] == [(10, 11, 30),
                                                                            (10, 12, 10)]
    assert {n: r["self"] for n, r in rows(session.folder, "--by", "cpu").items()} == {"0": 30,
                                                                                      "1": 10}
    assert rows(session.folder, "--event", "l2.rqsts:0x3f")["half"]["total"] == 4
    assert "estimate" not in warnings(session.folder)


def test_the_kernel_and_anonymous_memory_count(tmp_path, split):
    session = Session(tmp_path / "data", split)
    session.file(f"{{kern}}/kallsyms/{EVENT}.all.all.all", {0x1010: 5})
    session.file(f"{{anon:anon}}/10.0x1000.0x2000/{EVENT}.all.all.all", {0x10: 2})
    assert stacks(session.folder) == {"split;[kernel]": 5, "split;[anonymous]": 2}
    kallsyms = write(tmp_path, "ffffffffa0000000 T _text\nffffffffa0001000 T schedule\n"
                     "ffffffffa0002000 T _etext\n")
    assert rows(session.folder, "--kallsyms", kallsyms)["schedule"]["self"] == 5


def test_an_archive_brings_its_binaries(tmp_path, split):
    archive = tmp_path / "archive"
    Session(archive / "home/me/oprofile_data", split, path="/opt/lab/app").samples(spin=9)
    (archive / "opt/lab").mkdir(parents=True)
    shutil.copy2(split, archive / "opt/lab/app")
    for path in (archive, archive / "home/me/oprofile_data/samples/current"):
        assert stacks(path, "--no-inline") == {"app;spin": 9}


def test_opreports_options_find_the_session_and_its_binaries(tmp_path, split):
    Session(tmp_path / "oprofile_data", split, path="/opt/lab/split").samples(spin=9)
    assert "[split]" in cli("report", cwd=tmp_path).stdout
    assert "spin" in cli("report", "--symbols", "--image-path", split.parent, cwd=tmp_path).stdout
    assert "[split]" in cli("report", "--session-dir", tmp_path / "oprofile_data").stdout


def test_a_rebuilt_program_lends_no_names_unasked(tmp_path, split):
    program = shutil.copy(split, tmp_path / "app")
    session = Session(tmp_path / "data", program)
    session.samples(spin=9)
    os.utime(program, (1, 1))
    assert list(rows(session.folder)) == ["[app]"]
    assert "binary-changed" in warnings(session.folder, "--sysroot", "/")


def test_a_damaged_file_is_named_and_the_rest_is_kept(tmp_path, split):
    session = Session(tmp_path / "data", split)
    path = session.samples(spin=9, half=1)
    path.write_bytes(path.read_bytes()[:-3])
    assert stacks(session.folder, "--no-inline") == {"split;spin": 9}
    assert f"{path.name}” is damaged at offset" in warnings(session.folder)["damaged"]


def test_a_folder_of_several_sessions_is_not_guessed_at(tmp_path, split):
    for name in ("monday", "tuesday"):
        Session(tmp_path / name, split).samples(spin=1)
    assert re.search("monday.*tuesday", refusal(tmp_path))
