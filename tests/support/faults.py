"""What every kill in the middle of a recording must leave, and must not."""

import contextlib
import os
import signal

from recorder.test_endings import FOREVER, cpu_seconds
from support.desktop import wait_for
from support.polkit import status_of
from support.programs import cli_json, folded, share, warning_codes

# Around a busy program, $0: a daemon that ignores every polite signal, and children without end.
FAMILY = f"""(trap '' HUP INT TERM; setsid sleep 1000 &)
(trap '' HUP; while :; do sleep 1000 & sleep 0.05; kill $!; done) &
"$0" {FOREVER}; :"""


def named(pids, name):
    return next((pid for pid in pids if status_of(pid, "Name") == [name[:15]]), None)


def carriers_of(folder):
    """The processes that inherited this folder as their TMPDIR, wherever they have got to."""
    def has_it(pid):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as environment:
            return f"TMPDIR={folder}\0".encode() in environment.read()
        return False

    return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and has_it(pid)]


@contextlib.contextmanager
def leaving_no_process(folder):
    """When the block is over, all that was started with this TMPDIR must end by itself."""
    try:
        yield
        wait_for(lambda: not carriers_of(folder), lambda: "the end of " + str(
            [status_of(pid, "Name") for pid in carriers_of(folder)]))
    finally:
        for pid in carriers_of(folder):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def end_family(folder, worker=None):
    """Once the recorder has ended, checks that `worker` has not, and kills all but Opflame."""
    def kill_the_rest():
        others = [pid for pid in carriers_of(folder)
                  if not "".join(status_of(pid, "Name") or ()).startswith("opflame")]
        for pid in others:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not others and not named(carriers_of(folder), "opflame-keeper")

    wait_for(lambda: not named(carriers_of(folder), "opflame-recorder"), "the recorder to end")
    assert not worker or worker in carriers_of(folder)
    wait_for(kill_the_rest, "the family to end")


def await_work(folder, seconds):
    """Returns the pid of split.c, once it has run for so long."""
    worker = wait_for(lambda: named(carriers_of(folder), "split"), "the program")
    wait_for(lambda: cpu_seconds(worker) > seconds, "the program to work")
    return worker


def assert_kept(capture, ran):
    """The capture says that it ended early, and has all but a second of the `ran` that split.c had
    run for, with names."""
    assert "ended-early" in warning_codes(capture)
    assert capture.stat().st_mode & 0o777 == 0o600
    if ran > 1:
        stacks = [stack for stack in folded(capture) if stack[0][0] == "split"]
        info = cli_json("info", capture)
        threads = cli_json("report", capture, "--by", "thread")["rows"]
        kept = sum(row["samples"] for row in threads if row["name"] == "split")
        assert (kept + info["lost_samples"]) / 999 > ran - 1
        assert share(stacks, lambda frames: "spin" in frames) > 0.3
