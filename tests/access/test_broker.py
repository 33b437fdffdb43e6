"""Speaks the broker's protocol to the real program, started by the real pkexec."""

import errno
import mmap
import os
import platform
import random
import re
import select
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from support.desktop import PATIENCE, wait_for
from support.polkit import USERS, inner_pid, status_of
from support.programs import BUILD, SOURCE

BROKER = BUILD / "engine" / "broker" / "opflame-broker"
EVENT, KALLSYMS, MAPS, MAPPED_FILE, TRACEPOINTS, TRACEPOINT_ID = range(1, 7)
GRANTED, MALFORMED, NEVER, NEEDS_SYSTEM, NOT_YOURS = range(5)
SOFTWARE, TRACEPOINT, BREAKPOINT = 1, 2, 5
SAMPLE_IP, SAMPLE_RAW = 1, 1 << 10
INHERIT, EXCLUDE_KERNEL = 1 << 1, 1 << 5
EXECUTION = 4
STUDENT = USERS["student"]


@pytest.fixture(scope="module")
def attr_size():
    """The size of struct perf_event_attr in the headers that the broker was built with."""
    header = Path("/usr/include/linux/perf_event.h").read_text()
    return max(map(int, re.findall(r"#define PERF_ATTR_SIZE_VER\d+\s+(\d+)", header)))


class Broker:
    def __init__(self, user, argument, attr_size, socket_owner=None, **options):
        self.attr_size = attr_size
        self.received = []
        os.setegid(socket_owner or user.uid)
        os.seteuid(socket_owner or user.uid)
        try:
            self.channel, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        finally:
            os.seteuid(0)
            os.setegid(0)
        self.channel.settimeout(PATIENCE)
        with far:  # polkit judges the parent of pkexec, so the shell must stay
            self.shell = user.start("sh", "-c", 'pkexec --disable-internal-agent "$@"; exit', "sh",
                                    user.machine.broker, argument, stdin=far, **options)
        self.greeted = bool(self.channel.recv(64))

    def attr(self, type=SOFTWARE, config=0, sample_type=0, flags=0, period=0):
        fields = struct.pack("IIQQQQQ", type, self.attr_size, config, period, sample_type, 0, flags)
        return fields.ljust(self.attr_size, b"\0")

    def request(self, operation, pid=0, cpu=0, address=0, name=b"", attr=b"", version=1):
        return (struct.pack("IIiiQ256s", version, operation, pid, cpu, address, name)
                + attr.ljust(self.attr_size, b"\0"))

    def send(self, message, fds=()):
        """Returns (refusal, errno, descriptor or None)."""
        socket.send_fds(self.channel, [message], fds)
        return self.answer()

    def answer(self):
        reply, got, _, _ = socket.recv_fds(self.channel, 64, 4)
        self.received += got
        _, error, refusal = struct.unpack("IiI", reply)
        assert len(got) == (error == 0)
        return refusal, error, got[0] if got else None

    def ask(self, operation, **fields):
        return self.send(self.request(operation, **fields))

    def event(self, pid, cpu=-1, **fields):
        return self.ask(EVENT, pid=pid, cpu=cpu, attr=self.attr(**fields))

    def read(self, operation, **fields):
        refusal, error, fd = self.ask(operation, **fields)
        assert (refusal, error) == (GRANTED, 0)
        with open(fd, "rb", closefd=False) as file:
            return file.read()

    def close(self):
        self.channel.close()
        while self.received:
            os.close(self.received.pop())


@pytest.fixture
def start_broker(account, attr_size):
    started = []

    def start(user, argument, **options):
        started.append(Broker(account(user), argument, attr_size, **options))
        return started[-1]

    yield start
    for broker in started:
        broker.close()


@pytest.fixture
def own(start_broker):
    return start_broker("student", "own-processes")


@pytest.fixture
def system(start_broker):
    return start_broker("trusted", "system")


@pytest.fixture
def setuid(account, guarded):
    """A copy of guarded.c that the student alone can run, and that runs as the guest."""
    path = account("student").home / "setuid"
    if os.statvfs(path.parent).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    shutil.copy(guarded, path)
    os.chown(path, USERS["guest"], USERS["guest"])
    path.chmod(0o4755)
    return path


@pytest.fixture
def ask_with_interlude(start_broker, strict_kernel):
    """Asks for an event, and runs `interlude` while the broker is held at a perf_event_open.

    Its first one, number 0, opens the witness, and its second the event itself.
    """
    def ask(pid, number, interlude):
        gate, far = socket.socketpair()
        with gate, far:
            gate.settimeout(PATIENCE)
            broker = start_broker("student", "own-processes", pass_fds=[far.fileno()],
                                  first=["env", f"GATE_FD={far.fileno()}", *strict_kernel])
            broker.channel.send(broker.request(EVENT, pid=pid, attr=broker.attr(flags=INHERIT)))
            gate.send(b"." * number)
            for _ in range(number + 1):
                gate.recv(1)
            interlude()
            gate.send(b"..")
            return broker.answer()

    return ask


def step(process):
    """Lets `guarded exec` go on to its program, and waits for that."""
    os.write(process.stdin.fileno(), b"\n")
    process.stdout.readline()


def start_guarded(user, program, *arguments):
    """Returns the process, its pid in the machine and the number that it printed."""
    process = user.start(program, *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    number = int(process.stdout.readline())
    return process, inner_pid(process.pid), number


def test_links_libc_alone_and_stays_small():
    dynamic = subprocess.check_output(["readelf", "-d", BROKER], text=True)
    needed = set(re.findall(r"NEEDED.*\[(lib[a-z_]+)", dynamic))
    if needed & {"libasan", "libubsan", "libtsan"}:
        pytest.skip("a sanitizer's libraries are linked in")
    assert needed == {"libc"}
    sources = (SOURCE / "engine" / "broker").glob("*.[ch]")
    assert sum(len(path.read_text().splitlines()) for path in sources) <= 880


@pytest.mark.parametrize("arguments", [[], ["everything"], ["system", "more"], ["system"]])
def test_refuses_to_run_without_pkexec_and_a_socket(arguments):
    result = subprocess.run([BROKER, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    assert result.returncode == 1 and result.stderr.startswith(b"opflame-broker: ")


def test_the_lab_rule_grants_the_narrow_action_alone(start_broker):
    assert start_broker("student", "own-processes").greeted
    assert not start_broker("student", "system").greeted
    assert not start_broker("student", "system ").greeted
    assert not start_broker("guest", "own-processes").greeted


def test_refuses_a_socket_that_another_user_made(start_broker):
    assert not start_broker("student", "own-processes", socket_owner=USERS["guest"]).greeted


@pytest.mark.parametrize("own_proc", [True, False])
def test_refuses_a_proc_whose_pids_name_other_processes(machine, own_proc):
    near, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with near, far:
        near.shutdown(socket.SHUT_WR)
        result = subprocess.run(
            ["unshare", "--pid", "--fork", *["--mount-proc"] * own_proc, BROKER, "own-processes"],
            stdin=far, capture_output=True, env={**os.environ, "PKEXEC_UID": "0"})
    assert (result.returncode == 0) == own_proc == (b"pid namespace" not in result.stderr)


def test_ends_when_its_socket_closes(machine, own):
    (pid,) = machine.processes("opflame-broker")
    assert status_of(pid, "Uid") == ["0"] * 4
    own.channel.close()
    assert own.shell.wait(PATIENCE) == 0
    assert not machine.processes("opflame-broker")


def test_own_grant_serves_the_callers_process(account, own):
    pid = account("student").daemon("sleep", "1000")
    assert own.event(pid, flags=INHERIT)[:2] == (GRANTED, 0)
    assert b"/sleep" in own.read(MAPS, pid=pid)
    assert re.search(rb"^f[0-9a-f]+ [Tt] ", own.read(KALLSYMS), re.MULTILINE)


@pytest.mark.parametrize("user, state", [
    ("guest", ["map", "/bin/sh"]),
    ("root", ["map", "/bin/sh"]),
    ("student", ["undumpable"]),
    ("root", ["ids", STUDENT, 0, 0]),
    ("root", ["ids", STUDENT, STUDENT, 0]),
    ("root", ["ids", USERS["guest"], STUDENT, STUDENT]),
    ("root", ["groups", STUDENT, 0, STUDENT]),
    ("root", ["groups", STUDENT, STUDENT, 0]),
], ids=str)
def test_own_grant_refuses_what_the_caller_could_not_trace(account, own, guarded, user, state):
    _, pid, address = start_guarded(account(user), guarded, *state)
    for answer in (own.event(pid), own.ask(MAPS, pid=pid),
                   own.ask(MAPPED_FILE, pid=pid, address=address)):
        assert answer == (NOT_YOURS, errno.EACCES, None)


def test_matching_ids_are_what_the_refusals_lacked(account, own, guarded):
    _, pid, _ = start_guarded(account("root"), guarded, "ids", STUDENT, STUDENT, STUDENT)
    assert own.event(pid)[:2] == (GRANTED, 0)


def test_an_event_does_not_follow_its_process_into_a_setuid_program(account, own, guarded, setuid):
    process, pid, _ = start_guarded(account("student"), guarded, "exec", setuid, "map", "/bin/sh")
    _, _, event = own.event(pid, cpu=0, flags=INHERIT)
    with mmap.mmap(event, mmap.PAGESIZE):
        state = select.poll()
        state.register(event, 0)
        assert not state.poll(0)
        step(process)
        assert state.poll(0) == [(event, select.POLLHUP)]
    assert own.event(pid)[0] == NOT_YOURS


@pytest.mark.parametrize("number", [0, 1])
def test_a_process_is_checked_again_after_opening(account, guarded, ask_with_interlude, number):
    process, pid, _ = start_guarded(account("student"), guarded, "exec", guarded, "exec", guarded,
                                    "undumpable")
    assert ask_with_interlude(pid, number, lambda: step(process))[:2] == (GRANTED, 0)
    assert ask_with_interlude(pid, number, lambda: step(process))[0] == NOT_YOURS


def test_a_setuid_program_between_the_checks_is_noticed(account, own, guarded, setuid,
                                                        ask_with_interlude):
    process, pid, _ = start_guarded(account("student"), guarded, "exec", setuid, "exec", guarded,
                                    "map", "/bin/sh")
    assert ask_with_interlude(pid, 1, lambda: [step(process), step(process)])[2] is None
    assert own.event(pid)[:2] == (GRANTED, 0)


@pytest.mark.parametrize("number", [0, 1])
def test_a_reused_pid_is_noticed(account, guarded, ask_with_interlude, number):
    if not Path("/proc/sys/kernel/ns_last_pid").exists():
        pytest.skip("this kernel cannot choose the next pid")
    process, pid, _ = start_guarded(account("student"), guarded, "map", "/bin/sh")

    def reuse():
        process.kill()
        process.wait()
        # The counter belongs to the private machine's pid namespace.
        script = f"echo {pid - 1} >/proc/sys/kernel/ns_last_pid; sleep 1000 >&- 2>&- & echo $!"
        assert int(account("root").run("sh", "-c", script).stdout) == pid

    assert ask_with_interlude(pid, number, reuse) == (GRANTED, errno.ESRCH, None)


def test_own_grant_refuses_events_that_see_others(account, own, system):
    pid = account("student").daemon("sleep", "1000")
    waking = int(own.read(TRACEPOINT_ID, name=b"sched:sched_waking"))
    assert own.event(-1, cpu=0)[0] == NEEDS_SYSTEM
    assert own.event(pid, type=TRACEPOINT, config=waking)[0] == NEEDS_SYSTEM
    assert system.event(pid, type=TRACEPOINT, config=waking)[:2] == (GRANTED, 0)


def test_no_grant_covers_probes_raw_data_or_the_broker_itself(system):
    assert system.event(-1, cpu=0)[:2] == (GRANTED, 0)
    assert system.event(0)[0] == NEVER
    assert system.event(-2)[0] == NEVER
    assert system.event(-1, cpu=0, sample_type=SAMPLE_RAW)[0] == NEVER
    probes = Path("/sys/bus/event_source/devices").glob("[ku]probe/type")
    for kind in (BREAKPOINT, 0x7fffffff, *(int(path.read_text()) for path in probes)):
        assert system.event(-1, cpu=0, type=kind)[0] == NEVER


def test_a_breakpoint_is_only_for_an_instruction_in_user_space(account, own, system):
    pid = account("student").daemon("sleep", "1000")

    def ask(broker, pid=pid, flags=EXCLUDE_KERNEL, kind=EXECUTION, address=0x1000):
        attr = bytearray(broker.attr(type=BREAKPOINT, flags=flags, period=1))
        length = 8 if platform.machine() == "x86_64" else 4
        struct.pack_into("=IQQ", attr, 52, kind, address, length)
        return broker.ask(EVENT, pid=pid, cpu=-1 if pid > 0 else 0, attr=bytes(attr))

    assert ask(own)[0] == GRANTED
    assert ask(own, pid=account("guest").daemon("sleep", "1000"))[0] == NOT_YOURS
    for broker in own, system:
        assert ask(broker, address=0xffffffff81000000)[2] is None
        for other in {"flags": 0}, {"flags": EXCLUDE_KERNEL | INHERIT}, {"kind": 2}, {"pid": -1}:
            assert ask(broker, **other)[0] == NEVER


def test_only_the_system_grant_filters_and_only_in_the_known_ways(account, own, system):
    pid = account("student").daemon("sleep", "1000")
    waking = int(own.read(TRACEPOINT_ID, name=b"sched:sched_waking"))

    def ask(broker, kind, type=TRACEPOINT):
        attr = broker.attr(type=type, config=waking)
        return broker.ask(EVENT, pid=pid, cpu=-1, address=kind << 32 | 7, attr=attr)[:2]

    for kind in 1, 2, 3:
        assert ask(system, kind) == (GRANTED, 0)
        assert ask(own, kind)[0] == NEEDS_SYSTEM
        assert ask(system, kind, SOFTWARE)[0] == MALFORMED
    for kind in 0, 4, 0xffffffff:
        assert ask(system, kind)[0] == MALFORMED


def test_every_bit_outside_the_known_fields_is_refused(system):
    """Byte 40 starts the flags, of which bit 32 is cgroup. From 96 on only the depth is known."""
    unknown_flags = [3, 17, 27, 28, 29, 30, 31, 32, 33, *range(35, 64)]
    unknown_bytes = [*range(4, 8), *range(52, 56), *range(72, 80), *range(92, 108),
                     *range(110, system.attr_size)]
    for bit in [*(320 + flag for flag in unknown_flags),
                *(8 * byte + i for byte in unknown_bytes for i in range(8))]:
        attr = bytearray(system.attr())
        attr[bit // 8] ^= 1 << bit % 8
        assert system.ask(EVENT, pid=-1, attr=bytes(attr))[0] == NEVER, bit


def test_a_pid_that_is_gone(own, system):
    gone = int(Path("/proc/sys/kernel/pid_max").read_text()) + 1
    for broker in (own, system):
        assert broker.event(gone) == (GRANTED, errno.ESRCH, None)
        assert broker.ask(MAPS, pid=gone) == (GRANTED, errno.ESRCH, None)


def test_reaches_deleted_code_but_no_data(account, own, system, guarded):
    student = account("student")
    code = student.home / "plugin"
    code.write_bytes(b"machine code")
    _, pid, address = start_guarded(student, guarded, "map", code)
    code.unlink()
    data = next(line for line in own.read(MAPS, pid=pid).splitlines() if b" rw-p " in line)
    for broker in (own, system):
        assert broker.read(MAPPED_FILE, pid=pid, address=address + 5) == b"machine code"
        for wrong in (int(data.split(b"-")[0], 16), 0):
            assert broker.ask(MAPPED_FILE, pid=pid, address=wrong)[1] == errno.ENOENT


def test_own_grant_reads_no_file_that_the_caller_could_not(account, own, guarded):
    student = account("student")
    code = student.home / "plugin"
    code.write_bytes(b"machine code")
    _, pid, address = start_guarded(student, guarded, "map", code)
    code.chmod(0o640)
    assert own.ask(MAPPED_FILE, pid=pid, address=address)[1] == errno.EACCES


def test_tracepoints_leave_no_mount_behind(machine, own):
    mounts = Path(f"/proc/{machine.init}/mounts")
    before = mounts.read_text()
    assert b"sched:sched_switch" in own.read(TRACEPOINTS).split()
    assert own.ask(TRACEPOINT_ID, name=b"sched:nothing")[:2] == (GRANTED, errno.ENOENT)
    assert mounts.read_text() == before


def test_a_tracepoints_name_is_never_a_path(own):
    for name in (b"", b"sched", b":", b"sched:", b":sched_switch", b"..:..", b"a:b:c",
                 b"sched:../sched_switch", b"sched/sched_switch", b"sched:sched_switch\0x",
                 b"a:" + b"b" * 254):
        assert own.ask(TRACEPOINT_ID, name=name) == (MALFORMED, errno.EBADMSG, None), name


def test_malformed_requests_are_refused_and_cost_nothing(machine, own):
    (pid,) = machine.processes("opflame-broker")
    descriptors = set(os.listdir(f"/proc/{pid}/fd"))
    good = own.request(KALLSYMS)
    with open(os.devnull) as file:
        fd = file.fileno()
        for message, fds in [(b"x", []), (good[:-1], [fd]), (good + b"\0", []), (good * 100, [fd]),
                             (good, [fd, fd]), (good, [fd] * 200)]:
            assert own.send(message, fds) == (MALFORMED, errno.EMSGSIZE, None)
        assert own.send(good, [fd]) == (MALFORMED, errno.EBADMSG, None)
    for message in (own.request(0), own.request(7), own.request(KALLSYMS, version=2),
                    own.request(KALLSYMS, pid=1), own.request(KALLSYMS, name=b"/etc/passwd"),
                    own.request(MAPS, pid=-1), own.request(MAPS, pid=1, address=1),
                    own.request(EVENT, pid=1, address=1, attr=own.attr())):
        assert own.send(message) == (MALFORMED, errno.EBADMSG, None)
    assert own.send(good)[:2] == (GRANTED, 0)
    wait_for(lambda: set(os.listdir(f"/proc/{pid}/fd")) == descriptors, "no descriptor to be left")


def test_no_damaged_request_reaches_another_users_process(account, own):
    pid = account("guest").daemon("sleep", "1000")
    generator = random.Random(3)
    seeds = [own.request(EVENT, pid=pid, attr=own.attr(sample_type=SAMPLE_IP, period=10**6)),
             own.request(EVENT, pid=-1, attr=own.attr()), own.request(MAPPED_FILE, pid=pid)]
    for _ in range(1500):
        message = bytearray(generator.choice(seeds))
        for _ in range(generator.randint(1, 3)):
            place = generator.choice([*range(12, 24), *range(280, len(message))])
            message[place] ^= 1 << generator.randrange(8)
        refusal, _, fd = own.send(bytes(message))
        assert refusal != GRANTED and fd is None
