"""Recording as an ordinary user, with privilege from a real polkit."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from recorder.test_endings import cpu_seconds
from support.accounts import DISMISSING_AGENT, need_refusing_kernel, pretend
from support.desktop import PATIENCE, wait_for
from support.faults import FAMILY, assert_kept, await_work, end_family, leaving_no_process
from support.polkit import inner_pid, status_of
from support.programs import CLI, cli, cli_json, folded, share

FAILURE = 125
CAPTURE = "run.opflame"
RECORD = ("record", "-o", CAPTURE)
# Spends its time in the kernel, under the system call read().
READER = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "status=none")
MARK = ("touch", "started")
OWN_PROGRAMS = ("opflame-cli", "opflame-recorder", "opflame-keeper", "opflame-broker", "pkexec",
                "pkttyagent")


@pytest.fixture(autouse=True)
def refusing_kernel():
    need_refusing_kernel()


def stacks_of(user, process):
    return [(frames, weight) for frames, weight in folded(user.home / CAPTURE)
            if frames[0] == process]


def assert_kernel_is_named_and_joined(stacks):
    def is_joined(frames):
        return "vfs_read" in frames and "__libc_start_main" in " ".join(
            frames[:frames.index("vfs_read")])

    assert stacks and share(stacks, is_joined) > 0.5, stacks


def await_samples(user):
    def has_samples():
        result = cli("info", user.home / CAPTURE, "--format", "json", status=None)
        return result.returncode == 0 and cli_json("report", user.home / CAPTURE)["weight"] > 0

    wait_for(has_samples, "samples in the capture")


def await_no_process(machine):
    def left():
        return [name for name in OWN_PROGRAMS if machine.processes(name)]

    wait_for(lambda: not left(), lambda: f"the end of {left()}")


def record_until_sampled(user, *arguments, **options):
    """Starts a recording without an end, and returns once the capture has samples."""
    process = user.start(user.machine.cli, *RECORD, *arguments, stderr=subprocess.PIPE, text=True,
                         **options)
    await_samples(user)
    return process


def test_a_user_records_the_whole_system_with_kernel_names(machine, account):
    account("guest").daemon(*READER)
    user = account("trusted")
    user.cli(*RECORD, "-a", "--duration", 1)
    assert_kernel_is_named_and_joined(stacks_of(user, "dd"))
    assert not any("do_idle" in frames for frames, _ in folded(user.home / CAPTURE))
    assert (user.home / CAPTURE).stat().st_uid == user.uid
    await_no_process(machine)


def test_nothing_is_asked_while_the_kernel_agrees(account, workload):
    user = account("barred")
    user.cli(*RECORD, workload("crew.c"), 5)
    assert share(stacks_of(user, "crew"), lambda frames: "burn" in frames) > 0.5


def test_the_command_runs_as_the_user(account):
    user = account("trusted")
    script = "grep -E '^(Uid|Gid|CapPrm|NoNewPrivs):' /proc/self/status; ls /proc/$$/fd"
    plain = user.run("sh", "-c", script).stdout
    assert f"Uid:\t{user.uid}\t{user.uid}\t{user.uid}" in plain
    assert user.cli(*RECORD, "-a", "--no-marks", "--", "sh", "-c", script).stdout == plain


def test_a_lab_student_records_on_a_kernel_that_refuses_everything(account, strict_kernel):
    student = account("student")
    student.cli(*RECORD, "--", *READER, "count=8000", first=strict_kernel)
    assert_kernel_is_named_and_joined(stacks_of(student, "dd"))

    guest = account("guest")
    said = guest.cli(*RECORD, *MARK, first=strict_kernel, status=FAILURE).stderr
    assert "perf_event_paranoid is 3" in said
    assert not list(guest.home.iterdir())


def test_a_password_works_from_the_build_folder_on_such_a_kernel(account, strict_kernel, workload):
    admin = account("admin")
    terminal = admin.terminal(CLI, *RECORD, workload("crew.c"), 5, first=strict_kernel)
    terminal.give_password()
    assert terminal.finish() == 0, terminal.seen
    assert share(stacks_of(admin, "crew"), lambda frames: "burn" in frames) > 0.5


def test_a_password_typed_at_pkttyagent(machine, account):
    admin = account("admin")
    terminal = admin.terminal(machine.cli, *RECORD, "-a", "--", "sh", "-c",
                              'echo ready; read line; echo "got $line"')
    terminal.expect("profile the whole system")
    terminal.give_password()
    terminal.expect("ready")
    terminal.type("input\n")
    assert terminal.finish() == 0 and "got input" in terminal.seen
    assert "horse" not in terminal.seen and terminal.echoes()
    await_no_process(machine)


def test_a_tracepoint_takes_one_password_and_the_system_grant(machine, account):
    arguments = (*RECORD, "-e", "sched:sched_switch", "sleep", 0.1)
    account("student").cli(*arguments, status=FAILURE)
    admin = account("admin")
    terminal = admin.terminal(machine.cli, *arguments)
    terminal.give_password()
    assert terminal.finish() == 0 and terminal.seen.count("Password:") == 1
    assert stacks_of(admin, "sleep")


def test_repeats_take_one_password_and_each_has_the_terminal(machine, account):
    terminal = account("admin").terminal(machine.cli, *RECORD, "-r", 3, "--kernel", "sh", "-c",
                                         "echo ran >/dev/tty")
    terminal.give_password()
    assert terminal.finish() == 0, terminal.seen
    assert terminal.seen.count("Password:") == 1 and terminal.seen.count("ran\r") == 3


def test_a_wrong_password(machine, account):
    admin = account("admin")
    terminal = admin.terminal(machine.cli, *RECORD, "-a", *MARK)
    terminal.give_password("wrong")
    assert terminal.finish() == FAILURE and "was denied" in terminal.seen
    assert not list(admin.home.iterdir())


def test_ctrl_c_at_the_prompt_restores_the_terminal(machine, account):
    admin = account("admin")
    terminal = admin.terminal(machine.cli, *RECORD, "-a", *MARK)
    terminal.await_prompt()
    terminal.type("\x03")
    assert terminal.finish() != 0
    assert terminal.echoes() and not list(admin.home.iterdir())
    await_no_process(machine)


def test_dismissal(machine, account):
    admin, tools = account("admin"), account("admin").home
    (tools / "pkttyagent").write_text(f'#!/bin/sh\nexec {sys.executable} {DISMISSING_AGENT} "$@"')
    (tools / "pkttyagent").chmod(0o755)
    terminal = admin.terminal("env", f"PATH={tools}:/usr/bin", machine.cli, *RECORD, "-a", *MARK)
    assert terminal.finish() == FAILURE and "dismissed" in terminal.seen
    assert not list(admin.home.iterdir())


WITHOUT_BUS = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /run/dbus && exec "$@"', "sh"]


@pytest.mark.parametrize("name, first, variables, message", [
    ("barred", [], [], "was denied"),
    ("student", [], [], "no authentication agent"),
    ("trusted", WITHOUT_BUS, [], "polkit is not working"),
    ("trusted", [], ["PATH=/nowhere"], "pkexec is not installed"),
    ("trusted", ["setpriv", "--no-new-privs"], [], "forbids gaining privileges"),
], ids=["denied", "no agent", "no service", "no pkexec", "sandbox"])
def test_each_refusal_has_its_message(machine, account, name, first, variables, message):
    user = account(name)
    user.run("sh", "-c", f'printf "\\211OPFLAM\\nan earlier run" >{CAPTURE}')
    said = user.run("env", *variables, machine.cli, *RECORD, "-a", "/bin/touch", "started",
                    first=first, status=FAILURE).stderr
    assert message in said and "perf_event_paranoid" in said
    assert [path.read_bytes() for path in user.home.iterdir()] == [b"\x89OPFLAM\nan earlier run"]
    await_no_process(machine)


@pytest.mark.parametrize("variable", ["SHELL=/opt/fish", "DISPLAY=host/unix:0", "LANG=/opt/en",
                                      "XAUTHORITY=/home/a%b/../x"])
def test_a_variable_that_pkexec_distrusts_is_no_obstacle(machine, account, variable):
    account("trusted").run("env", variable, machine.cli, *RECORD, "-a", "true")


def test_a_student_cannot_attach_to_others_or_to_a_guarded_process(account, guarded, strict_kernel):
    student = account("student")
    own = student.start(guarded, "undumpable", stdout=subprocess.PIPE)
    own.stdout.readline()
    for pid in (account("guest").daemon("sleep", "1000"), inner_pid(own.pid)):
        said = student.cli(*RECORD, "-p", pid, "--duration", 0.1, first=strict_kernel,
                           status=FAILURE).stderr
        assert f"process {pid}, which belongs to another user or protects its memory" in said
    assert not list(student.home.iterdir())


@pytest.mark.parametrize("name, owner, strict", [
    ("guest", "guest", False), ("student", "student", True), ("trusted", "guest", False),
], ids=["directly", "own processes", "another user's"])
def test_attaching_shows_both_busy_threads(machine, account, workload, strict_kernel, name, owner,
                                           strict):
    pid = account(owner).daemon(workload("crew.c"), "1000000")
    (crew,) = machine.processes("crew")
    wait_for(lambda: {"heavy worker\n", "light\n"} <= {
        path.read_text() for path in Path(f"/proc/{crew}/task").glob("*/comm")}, "the threads")
    user = account(name)
    user.cli(*RECORD, "-p", pid, "--duration", 0.7, first=strict_kernel if strict else ())

    threads = cli_json("report", user.home / CAPTURE, "--by", "thread")["rows"]
    for thread, function in (("heavy worker", "heavy"), ("light", "light")):
        (tid,) = (row["tid"] for row in threads if row["name"] == thread)
        stacks = folded(user.home / CAPTURE, "--tid", tid)
        whole = f"start_thread;{function};burn"
        assert share(stacks, lambda frames: whole in ";".join(frames)) > 0.9
    assert status_of(crew, "State")[0] in "RS"


def test_a_deleted_program_of_another_user_has_names(account, workload):
    guest, user = account("guest"), account("trusted")
    guest.run("cp", workload("crew.c"), "crew")
    pid = guest.daemon("./crew", "1000000")
    (guest.home / "crew").unlink()
    user.cli(*RECORD, "-p", pid, "--duration", 0.5)
    assert share(stacks_of(user, "crew"), lambda frames: "burn" in frames) > 0.9


@pytest.mark.parametrize("victim", ["opflame-cli", "opflame-recorder", "opflame-broker"])
def test_when_one_is_killed_all_end_and_the_capture_opens(machine, account, victim):
    pid = account("guest").daemon(*READER)
    user = account("trusted")
    process = record_until_sampled(user, "-p", pid)
    os.kill(*machine.processes(victim), signal.SIGKILL)
    said = process.communicate(timeout=PATIENCE)[1]
    await_no_process(machine)
    assert stacks_of(user, "dd") and machine.processes("dd")
    assert {"opflame-recorder": "recorder", "opflame-broker": "helper"}.get(victim, "") in said


@pytest.mark.parametrize("seed", range(5))
def test_the_broker_is_killed_at_a_random_moment(machine, account, workload, seed):
    """The first seeds hit it while it opens events, and the last ones a recording under way."""
    user, choose = account("trusted"), random.Random(seed)
    with leaving_no_process(user.home):
        process = user.start("env", f"TMPDIR={user.home}", machine.cli, *RECORD, "--kernel", "sh",
                             "-c", FAMILY, workload("split.c"), stderr=subprocess.PIPE, text=True)
        while not (brokers := machine.processes("opflame-broker")):
            assert process.poll() is None
        worker = seed >= 3 and await_work(user.home, 1.2 if seed == 4 else 0.03)
        time.sleep(choose.uniform(0, [0, 0.005, 0.05, 0.1, 0.4][seed]))
        ran = worker and cpu_seconds(worker)
        os.kill(*brokers, signal.SIGKILL)
        end_family(user.home, worker)
        said = process.communicate(timeout=PATIENCE)[1]
    await_no_process(machine)
    assert "privileged helper" in said and process.returncode == FAILURE
    assert os.listdir(user.home) == [CAPTURE] or not (os.listdir(user.home) or worker)
    for capture in user.home.iterdir():
        assert_kept(capture, ran)


def test_killed_at_the_prompt_nothing_remains(machine, account):
    terminal = account("admin").terminal("sh", "-c", '"$@"; sleep 1000', "sh", machine.cli, *RECORD,
                                         "-a")
    terminal.await_prompt()
    os.kill(*machine.processes("opflame-cli"), signal.SIGKILL)
    await_no_process(machine)
    wait_for(lambda: not machine.processes("polkit-agent-helper-1"), "polkit's helper to end")


def test_a_pid_that_is_gone_asks_for_no_password(account):
    said = account("barred").cli(*RECORD, "-p", 4194303, status=FAILURE).stderr
    assert "4194303" in said and "denied" not in said


def test_a_process_that_exits_midway_ends_the_recording(machine, account):
    pid = account("guest").daemon(*READER)
    user = account("trusted")
    process = record_until_sampled(user, "-p", pid)
    os.kill(*machine.processes("dd"), signal.SIGKILL)
    assert process.wait(PATIENCE) == 0
    assert_kernel_is_named_and_joined(stacks_of(user, "dd"))


def test_an_offline_cpu_is_refused_before_any_password(account):
    if not Path("/sys/devices/system/cpu/cpu1").exists():
        pytest.skip("there is no second CPU to call offline")
    said = account("barred").cli(*RECORD, "-a", "-C", "0-1", status=FAILURE,
                                 first=pretend({"/sys/devices/system/cpu/online": 0})).stderr
    assert "CPU 1 is offline" in said


def test_a_set_of_cpus(account):
    cpu = max(os.sched_getaffinity(0))
    user = account("trusted")
    user.cli(*RECORD, "-a", "-C", cpu, "--", "taskset", "-c", cpu, *READER, "count=2000")
    rows = cli_json("report", user.home / CAPTURE, "--by", "cpu")["rows"]
    assert [row["name"] for row in rows] == [str(cpu)]


def test_too_few_descriptors(account):
    sleepers = ("import threading, time\n"
                "for _ in range(100): threading.Thread(target=time.sleep, args=[1000]).start()\n"
                "print(flush=True)")
    target = account("guest").start(sys.executable, "-c", sleepers, stdout=subprocess.PIPE)
    target.stdout.readline()
    user = account("trusted")
    arguments = (*RECORD, "-p", inner_pid(target.pid), "--duration", 0.1)

    def limit(soft, hard):
        return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

    assert "ulimit -n" in user.cli(*arguments, preexec_fn=limit(64, 64), status=FAILURE).stderr
    assert not list(user.home.iterdir())
    user.cli(*arguments, preexec_fn=limit(64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))


@pytest.mark.alone  # a user's processes share one allowance of locked memory
def test_too_little_locked_memory_is_a_stated_fallback(account):
    user = account("trusted")
    said = user.cli(*RECORD, "-a", "--", *READER, "count=4000", preexec_fn=lambda:
                    resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))).stderr
    assert "locked" in said.lower()
    assert_kernel_is_named_and_joined(stacks_of(user, "dd"))
