"""record --simulate, with the real Valgrind, on a program whose misses are known in advance."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from support.desktop import wait_for
from support.faults import carriers_of, leaving_no_process, named
from support.programs import CLI, WORKLOADS, cli, cli_json, folded, need, record, warning_codes
from support.sshd import RECORDER

CACHE, BRANCH, L1 = (f"simulated-{name}-misses" for name in ("cache", "branch", "l1"))
LINES = (WORKLOADS / "misses.c").read_text().splitlines()


def line_with(text):
    return next(number for number, line in enumerate(LINES, 1) if text in line)


def rows(capture, event, *options):
    return {row["name"]: row for row in cli_json("report", capture, "-e", event, *options)["rows"]}


def near(value):
    return pytest.approx(value, abs=30)


@pytest.fixture(scope="module")
def misses(workload):
    need("valgrind")
    return workload("misses.c")


@pytest.fixture(scope="module")
def capture(misses, tmp_path_factory):
    folder = tmp_path_factory.mktemp("100% simulated")
    (folder / ".valgrindrc").write_text("--leak-check=full\n")
    said = cli("record", "--simulate", "-o", "a.opflame", misses, cwd=folder,
               env={**os.environ, "TMPDIR": str(folder)})
    assert said.stdout == "done\n" and "times slower" in said.stderr
    assert re.search(r"Simulated cache misses: \d.* a miss rate of \d", said.stderr)
    assert {path.name for path in folder.iterdir()} == {".valgrindrc", "a.opflame"}
    return folder / "a.opflame"


@pytest.fixture(scope="module")
def small_cache(misses, tmp_path_factory):
    return record(tmp_path_factory.mktemp("small") / "b.opflame", "--simulate", "--caches",
                  "LL=128K", "-e", "cache-misses", misses)


def test_misses_are_where_they_must_be_with_their_rates(capture):
    cache = rows(capture, CACHE)
    assert (cache["stride"]["self"], cache["revisit"]["self"]) == (near(80000), near(4096))
    assert cache["stride"]["simulated-cache-miss-rate"] > 0.99
    assert cache["revisit"]["simulated-cache-miss-rate"] == pytest.approx(0.1, abs=0.01)
    assert rows(capture, L1)["revisit"]["self"] == near(40960)
    guess = rows(capture, BRANCH)["guess"]
    assert guess["self"] == pytest.approx(100000, rel=0.1)
    assert guess["simulated-branch-miss-rate"] == pytest.approx(0.25, rel=0.1)
    assert cache["stride"]["calls"] == 3


def test_stacks_and_their_lines_are_exact(capture):
    stacks = {";".join(frames[-3:]): weight for frames, weight in folded(capture, "-e", CACHE)}
    assert (stacks["main;few;stride"], stacks["main;many;stride"]) == (near(20000), near(60000))
    lines = rows(capture, CACHE, "--by", "line")
    assert [lines[f"misses.c:{line_with(text)}"]["total"] for text in (
        "the missing line", "the first call", "the second call")] == [
            near(80000), near(20000), near(40000)]
    assert warning_codes(capture) == {"simulated"}


def test_source_and_assembly_are_in_the_capture(capture, misses):
    shutil.move(misses.parent, misses.parent.with_suffix(".away"))
    try:
        assert "the missing line" in cli("annotate", capture, "-e", CACHE).stdout
        listing = cli("annotate", capture, "-e", CACHE, "--assembly").stdout
    finally:
        shutil.move(misses.parent.with_suffix(".away"), misses.parent)
    assert re.search(r"9\d\.\d%.*\b(movz|ldrb)", listing)


@pytest.mark.parametrize("command", ["info", "report", "annotate", "export --format html",
                                     "export --format svg"])
def test_it_is_labelled_as_simulated(capture, command):
    assert "simulated" in cli(*command.split(), capture).stdout.lower()


def test_the_caches_can_be_changed_and_stay_with_the_run(capture, small_cache):
    assert "I1=32768,8,64 D1=32768,8,64 LL=8388608,16,64" in cli("info", capture).stdout
    assert cli_json("info", small_cache)["runs"][0]["simulated_caches"].endswith("LL=131072,16,64")
    assert cli_json("report", capture)["event"] == "simulated-instructions"
    assert cli_json("report", small_cache)["event"] == CACHE
    assert rows(small_cache, CACHE)["revisit"]["self"] == near(40960)
    change = cli_json("diff", capture, small_cache)
    assert change["finding"]["function"] == "revisit"
    assert all(figure["name"].startswith("simulated-") for figure in change["figures"])
    assert "different caches" in cli("diff", capture, small_cache).stdout


def test_a_simulated_run_is_never_compared_with_a_measured_one(capture, misses, tmp_path):
    measured = record(tmp_path / "measured.opflame", misses)
    for pair in ((capture, measured), (measured, capture)):
        assert "cannot be compared" in cli("diff", *pair, status=1).stderr
        assert "cannot be compared" in cli("export", pair[0], "--baseline", pair[1], "--format",
                                           "html", status=1).stderr
    assert "cache-misses" in cli("report", capture, "-e", "cache-misses", status=None).stderr


@pytest.mark.parametrize("options, cause", [
    ("--simulate --caches L9=1M", "is not a cache"),
    ("--simulate --caches LL=3M", "LL cannot be simulated"),
    ("--simulate --caches D1=32K,8,4", "D1 cannot be simulated"),
    ("--simulate --caches LL=99999999999999999999M", "is not a cache"),
    ("--caches LL=1M", "only with --simulate"),
    ("--simulate -a", "Only a command"),
    ("--simulate --delay 1", "a delay"),
    ("--simulate -e page-faults", "None of these events")])
def test_what_cannot_be_simulated_is_refused(tmp_path, options, cause):
    assert cause in cli("record", *options.split(), "true", cwd=tmp_path, status=125).stderr
    assert not list(tmp_path.iterdir())


def test_without_valgrind_it_says_what_to_install(tmp_path):
    said = cli("record", "--simulate", shutil.which("true"), cwd=tmp_path, status=125,
               env={**os.environ, "PATH": str(tmp_path)}).stderr
    assert "Install the package valgrind" in said and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_threads_and_children_are_counted_once(misses, tmp_path):
    capture = record(tmp_path / "a.opflame", "--simulate", misses, "family", "secret")
    assert rows(capture, CACHE)["stride"]["self"] == near(85000)
    assert rows(capture, BRANCH)["guess"]["self"] == pytest.approx(200000, rel=0.1)
    processes = cli_json("report", capture, "--by", "process")["rows"]
    assert {row["name"] for row in processes} == {"misses", "sh", "true"}
    assert len(cli_json("report", capture, "--by", "thread")["rows"]) == len(processes) + 1
    assert [line for line in cli_json("info", capture)["commands"] if "secret" in line] == [
        f"{misses} family secret"]


@pytest.mark.slow
def test_a_crash_keeps_its_counts(misses, tmp_path):
    record(tmp_path / "a.opflame", "--simulate", misses, "crash", status=128 + signal.SIGABRT,
           cwd=tmp_path)
    assert rows(tmp_path / "a.opflame", CACHE)["stride"]["self"] == near(80000)
    assert "program-failed" in warning_codes(tmp_path / "a.opflame")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [lambda pid: os.killpg(pid, signal.SIGINT),
                                  lambda pid: os.kill(pid, signal.SIGTERM)], ids=["job", "client"])
def test_it_shows_progress_and_a_stop_keeps_the_counts(misses, tmp_path, stop):
    said, capture = tmp_path / "said", tmp_path / "a.opflame"
    with said.open("w") as errors:
        process = subprocess.Popen([CLI, "record", "--simulate", "-o", capture, misses, "endless"],
                                   stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        wait_for(lambda: re.search(r"Simulated \d.* instructions in", said.read_text()), "progress")
        wait_for(lambda: cli_json("report", capture)["weight"] > 0, "the first counts")
        stop(process.pid)
        process.wait(60)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    assert warning_codes(capture) == {"simulated"}
    assert rows(capture, CACHE)["stride"]["self"] == near(80000)
    table = rows(capture, "simulated-instructions")
    assert table["main"]["total"] > table["guess"]["self"] > 5e7


@pytest.mark.slow
@pytest.mark.parametrize("kills_recorder", [False, True], ids=["left behind", "recorder killed"])
def test_a_program_that_runs_on_leaves_no_files(misses, tmp_path, kills_recorder):
    def files():
        return set(tmp_path.glob("opflame-simulation-*/dump.*.*"))

    script = '"$0" endless & echo $!' + "; wait" * kills_recorder
    with leaving_no_process(tmp_path), subprocess.Popen(
            [CLI, "record", "--simulate", "-o", tmp_path / "a.opflame", "sh", "-c", script, misses],
            stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        program = int(process.stdout.readline())
        try:
            if kills_recorder:
                # The sweeper is the same program, and has its name for a moment.
                wait_for(lambda: named(carriers_of(tmp_path), "opflame-sweeper"), "the sweeper")
                os.kill(named(carriers_of(tmp_path), "opflame-recorder"), signal.SIGKILL)
            wait_for(lambda: not named(carriers_of(tmp_path), "opflame-recorder"), "the end")
            dumps = wait_for(files, "dumps")
            wait_for(lambda: not dumps & files(), "the dumps to go")
            assert program in carriers_of(tmp_path)
        finally:
            os.kill(program, signal.SIGKILL)
    assert [path.name for path in tmp_path.iterdir()] == ["a.opflame"]


def test_the_sweeper_follows_no_link_that_takes_its_folders_place(tmp_path):
    folder, other = tmp_path / "opflame-simulation-a", tmp_path / "other"
    folder.mkdir()
    other.mkdir()
    (other / "kept").touch()
    with subprocess.Popen([RECORDER, "--sweep"], cwd=folder, stdin=subprocess.PIPE) as sweeper:
        wait_for(lambda: named([sweeper.pid], "opflame-sweeper"), "the sweeper")
        folder.rmdir()
        folder.symlink_to(other)
    assert sweeper.returncode == 0 and (other / "kept").exists()
