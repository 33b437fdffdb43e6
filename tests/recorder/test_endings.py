"""However a recording ends, the capture opens and no helper is left behind."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.desktop import wait_for
from support.polkit import status_of
from support.programs import CLI, cli, cli_json, folded, record, share, warning_codes

FOREVER = 10**9


def descendants(pid):
    parents = {int(name): status_of(name, "PPid") for name in os.listdir("/proc") if name.isdigit()}
    found = [pid]
    for parent in found:
        found += [child for child, ppid in parents.items() if ppid == [str(parent)]]
    return found[1:]


def is_gone(pid):
    return (status_of(pid, "State") or ["Z"])[0] == "Z"


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Recording:
    """`opflame-cli record` of a shell whose child is busy, once that has a name in the capture."""

    def __init__(self, capture, program, script='"$0" $1; :', options=()):
        self.capture = capture
        self.process = subprocess.Popen(
            [CLI, "record", "-o", capture, *options, "sh", "-c", script, program, str(FOREVER)],
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8",
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_for(lambda: "spin" in cli("report", capture, status=None).stdout, "named samples")
        self.family = descendants(self.process.pid)
        self.pids = {status_of(pid, "Name")[0]: pid for pid in self.family}

    def finish(self):
        self.said = self.process.communicate(timeout=120)[1]
        assert "Sanitizer" not in self.said, self.said
        wait_for(lambda: all(map(is_gone, self.family)), "every process to end")
        assert share(folded(self.capture), lambda frames: "spin" in frames) > 0.3
        assert os.listdir(self.capture.parent) == [self.capture.name]
        return self.process.returncode


@pytest.fixture
def recording(workload, tmp_path):
    started = []

    def start(**options):
        started.append(Recording(tmp_path / "c", workload("split.c"), **options))
        return started[-1]

    yield start
    for one in started:
        for pid in one.family:
            if not is_gone(pid):
                os.kill(pid, signal.SIGKILL)
        one.process.wait()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_command_and_leaves_a_whole_capture(recording, number):
    run = recording()
    run.process.send_signal(number)
    assert run.finish() == 128 + number
    assert not warning_codes(run.capture) & {"ended-early", "program-failed"}


@pytest.mark.alone  # a busy machine leaves the last frames without names
def test_a_killed_recorder_is_reported_and_its_program_can_still_be_stopped(recording):
    run = recording()
    os.kill(run.pids["opflame-recorder"[:15]], signal.SIGKILL)
    assert "recorder was ended by a signal" in run.process.stderr.readline()
    run.process.terminate()
    assert run.finish() == 125
    assert "ended-early" in warning_codes(run.capture)


def test_samples_that_a_stopped_recorder_misses_are_counted(recording):
    # At the default rate the recorder holds the timer now and then, and might be stopped just then.
    run = recording(options=["-F", "999"])
    recorder, worker = run.pids["opflame-recorder"[:15]], run.pids["split"]
    os.kill(recorder, signal.SIGSTOP)
    until = cpu_seconds(worker) + 1.5
    wait_for(lambda: cpu_seconds(worker) > until, "the rings to overflow")
    os.kill(recorder, signal.SIGCONT)
    wait_for(lambda: cpu_seconds(worker) > until + 0.1, "a sample after the gap")
    run.process.terminate()
    run.finish()
    assert cli_json("info", run.capture)["lost_samples"] > 100
    assert "lost-samples" in warning_codes(run.capture)


def test_a_stopped_client_holds_nothing_up(recording):
    run = recording()
    run.process.send_signal(signal.SIGSTOP)
    size = run.capture.stat().st_size
    wait_for(lambda: run.capture.stat().st_size > size + 2000, "the capture to grow")
    run.process.send_signal(signal.SIGCONT)
    run.process.terminate()
    run.finish()


def test_a_file_that_cannot_grow_opens_and_the_duration_still_holds(workload, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    said = cli("record", "-o", tmp_path / "c", "-F", 4000, "--duration", 2, workload("split.c"),
               FOREVER, status=125, preexec_fn=limit_files).stderr
    assert "File too large" in said
    assert "ended-early" in warning_codes(tmp_path / "c")


@pytest.mark.real_time
def test_a_duration_ends_the_command_without_blaming_it(workload, tmp_path):
    capture = record(tmp_path / "c", "--duration", 0.3, workload("split.c"), FOREVER)
    assert cli_json("info", capture)["events"][0]["samples"] in range(1, 2000)
    assert "program-failed" not in warning_codes(capture)


@pytest.mark.real_time
def test_a_delay_leaves_out_the_start(workload, tmp_path):
    capture = record(tmp_path / "c", "--delay", 1000, workload("split.c"), 30)
    assert cli_json("info", capture)["events"][0]["samples"] == 0
    assert "ended-in-delay" in warning_codes(capture)
    record(capture, "--delay", 0.2, "--duration", 0.3, workload("split.c"), FOREVER)
    assert share(folded(capture), lambda frames: "spin" in frames) > 0.95


def test_a_daemon_stays_and_is_mentioned(tmp_path):
    result = cli("record", "-o", tmp_path / "c", "sh", "-c", "sleep 100 >&- 2>&- & echo $!")
    daemon = int(result.stdout)
    try:
        assert not is_gone(daemon)
        assert "children-left" in warning_codes(tmp_path / "c")
    finally:
        os.kill(daemon, signal.SIGKILL)
