"""Records real boots of systemd. A boot takes long, so the tests follow one machine through its
life, in the order of this file: each fixture is one start of it."""

import os
import re
import subprocess

import pytest

from support import polkit
from support.desktop import wait_for
from support.emulated import PATIENCE, USERS, Machine, compile_program
from support.programs import WORKLOADS, cli, cli_json, folded, warning_codes

UNITS = "/etc/systemd/system"
LINKS = f"{UNITS}/multi-user.target.wants"
CAPTURES = "/var/lib/opflame-boot"
SECOND = 1e9
MODEM_SECONDS = 20


def service(command, unit="", extra="Type=oneshot"):
    return (f"[Unit]\n{unit}\n[Service]\n{extra}\nExecStart={command}\n"
            "[Install]\nWantedBy=multi-user.target\n")


PLANTED = {
    "modem": service(f"/bin/sh -c '/opt/boot-delay sleep {MODEM_SECONDS} --pin=hunter2; true'",
                     "Description=Dial the modem", "Type=oneshot\nRemainAfterExit=yes"),
    # It stays active for no moment, so systemd-analyze critical-chain does not see it.
    "cache": service("/opt/boot-delay spin 3", "After=modem.service"),
    # It takes longer than the cache, but nothing has to wait for it.
    "beside": service("/bin/sleep 7"),
    "diary": service("/home/guest/private-tool read /home/guest/private-diary", "",
                     "User=guest"),
    "letters": service(f"/opt/boot-delay become {USERS['guest']}"),
    "probe": service("/bin/sh -c 'cat /proc/$$(pgrep -f /opflame-recorde[r])/status >/root/probed'",
                     "", "Type=oneshot\nSuccessExitStatus=1"),
}


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boot")
    program = compile_program(WORKLOADS / "boot-delay.c", folder / "boot-delay")
    files = {f"{UNITS}/{name}.service": text for name, text in PLANTED.items()}
    # Its clock follows its instructions, so what delays its boot does not depend on the host.
    with Machine(folder, systemd=True, pmu=True, files=files) as running:
        running.put(program, "/opt/boot-delay")
        running.put(program, "/home/guest/private-tool", user="guest")
        running.shell("mkfifo private-diary; chmod 700 .", user="guest")
        running.shell("systemd-sysusers")  # as the package does
        yield running


def status(machine, user):
    return machine.cli_json("boot", "status", user=user)


def armed(machine):
    return machine.shell(f"ls {LINKS} | grep opflame || true").split()


def await_shell(machine, condition):
    machine.run("timeout", PATIENCE // 2, "sh", "-c", f"until {condition}; do sleep 1; done")


def await_capture(machine, user):
    await_shell(machine, f"! ls /run/opflame-boot | grep -q '^{USERS.get(user, 0)}'")
    told = status(machine, user)
    assert told["capture"], machine.shell("journalctl -b -u 'opflame*'")
    local = machine.folder / f"{user}-{os.path.basename(told['capture'])}"
    return told, machine.get(told["capture"], local, user=user)


def run_with_password(machine, *arguments):
    process = machine.start("opflame-cli", *arguments, user="admin", terminal=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    os.set_blocking(process.stdout.fileno(), False)
    seen = bytearray()

    def asks():
        seen.extend(process.stdout.read() or b"")
        return b"Password:" in seen

    wait_for(asks, lambda: f"the prompt after {seen}", PATIENCE)
    machine.run("true")  # the prompt comes just before the echo goes off
    process.stdin.write(polkit.PASSWORD.encode() + b"\n")
    process.stdin.flush()
    assert process.wait(PATIENCE) == 0, seen + process.stdout.read()
    return seen.decode()


def unit_time(machine, unit, name):
    return int(machine.shell(f"systemctl show -P {name}TimestampMonotonic {unit}")) * 1000


def test_nothing_is_armed_by_installing(machine):
    assert not armed(machine)
    assert status(machine, "guest") == {"armed": False, "recording": False, "lost": False,
                                        "capture": None}
    assert "was armed" in machine.cli("boot", "cancel", user="guest").stdout


@pytest.mark.parametrize("user, reason", [("barred", "denied"), ("guest", "password is needed")])
def test_polkit_refuses(machine, user, reason):
    assert reason in machine.cli("boot", "arm", user=user, status=1).stderr
    assert not armed(machine)


def test_a_request_is_replaced_and_cancelled_and_waits_for_a_boot(machine):
    machine.cli("boot", "arm", user="trusted")
    machine.cli("boot", "arm", "--duration", 45, user="trusted")
    machine.shell("systemctl daemon-reload; systemctl start multi-user.target")
    await_shell(machine, "! ls /run/opflame-boot | grep -q .")
    assert armed(machine) == [f"opflame-boot@{USERS['trusted']}-45.service"]
    told = status(machine, "trusted")
    assert (told["armed"], told["duration"], told["capture"]) == (True, 45 * SECOND, None)

    machine.cli("boot", "cancel", user="guest")
    assert armed(machine)
    machine.cli("boot", "cancel", user="trusted")
    assert not armed(machine)


@pytest.fixture(scope="module")
def recorded(machine):
    """An administrator's ordinary account asks, with its password."""
    machine.run("systemctl", "enable", "--no-reload", *PLANTED)
    assert "org.freedesktop.systemd1.manage-unit-files" in run_with_password(machine, "boot", "arm")
    machine.reboot()
    return await_capture(machine, "admin")


def test_the_findings_name_what_held_up_the_boot(machine, recorded):
    told, capture = recorded
    first = told["finding"]
    assert (first["unit"], first["command"], first["cause"], first["function"]) == (
        "modem.service", "boot-delay", "sleep", "wait_for_modem")
    assert first["weight"] >= MODEM_SECONDS * SECOND
    chain = {step["name"]: step for step in told["boot"]["chain"]}
    assert re.match("“boot-delay” computes .* in rebuild_cache",
                    chain["cache.service"]["cause"])
    assert "beside.service" not in chain
    assert cli_json("report", capture)["findings"] == told["findings"]
    assert first["message"] in machine.cli("boot", "status", user="admin").stdout


def seconds_in(text):
    scales = {"min": 60, "s": 1, "ms": 1e-3, "us": 1e-6}
    return sum(float(n) * scales[unit] for n, unit in re.findall(r"([\d.]+)(min|ms|us|s)", text))


def test_the_times_are_those_of_systemd_analyze(machine, recorded):
    told, capture = recorded
    boot, summary = told["boot"], machine.shell("systemd-analyze time")
    kernel, userspace, target, reached = re.search(
        r"in (.*) \(kernel\) \+ (.*) \(userspace\).*\n(\S+) reached after (.*) in",
        summary).groups()
    assert (boot["target"], boot["reached"]) == (target, True)
    assert [boot["kernel"] / SECOND, boot["userspace"] / SECOND,
            (boot["duration"] - boot["kernel"]) / SECOND] == pytest.approx(
        [seconds_in(kernel), seconds_in(userspace), seconds_in(reached)], abs=0.0011)

    units = {row["name"]: row for row in cli_json("report", capture, "--by", "unit")["rows"]}
    blame = dict(line.strip().rsplit(" ", 1)[::-1]
                 for line in machine.shell("systemd-analyze blame").splitlines())
    compared = [name for name in blame if name in units and name.endswith(".service")
                and "start" in units[name]]
    assert len(compared) > 10
    for name in compared:
        assert units[name]["duration"] / SECOND == pytest.approx(seconds_in(blame[name]),
                                                                 abs=0.0011), name

    chain = re.findall(r"([\w@.-]+\.(?:service|target|socket)) [@+]",
                       machine.shell("systemd-analyze critical-chain modem.service"))
    assert [units["modem.service"]["waited_for"]] == chain[1:2]
    assert units["cache.service"]["waited_for"] == "modem.service"


def test_it_records_from_early_user_space_with_stacks_and_load(machine, recorded):
    _, capture = recorded
    units = {row["name"]: row for row in cli_json("report", capture, "--by", "unit")["rows"]}
    assert units["systemd-udevd.service"]["cpu_time"] > 0
    assert units["modem.service"]["processes"] >= 2
    spans = {span.get("name"): span for span in cli_json("info", capture)["spans"]}
    assert spans["opflame-boot@1000.service"]["start"] < spans["systemd-udevd.service"]["start"]
    assert any({"_start", "rebuild_cache"} <= set(frames) for frames, _ in folded(capture))
    assert any("el0_svc" in frames for frames, _ in folded(capture)), "the kernel has no names"
    assert not {"ended-early", "no-units", "off-cpu-without-stacks"} & warning_codes(capture)


def test_the_recorder_is_not_root_and_leaves_nothing_behind(machine, recorded):
    probed = dict(line.split(":\t", 1) for line in machine.shell("cat probed").splitlines()
                  if ":\t" in line)
    assert set(probed["Uid"].split()) == set(machine.shell("id -u opflame-boot").split()) != {"0"}
    granted = {2, 14, 19, 21, 23, 34, 38}
    assert int(probed["CapBnd"], 16) == sum(1 << number for number in granted)
    assert (probed["NoNewPrivs"], probed["Seccomp"]) == ("1", "2")
    assert not armed(machine)
    assert machine.run("pgrep", "-u", "opflame-boot", status=None).returncode == 1
    assert "opflame" not in machine.shell("systemctl --failed")


def test_nobody_else_gets_the_capture(machine, recorded):
    told, _ = recorded
    assert machine.shell(f"stat -c '%U %a' {CAPTURES}/* {CAPTURES}/*/*").split() == [
        "admin", "700", "admin", "600"]
    assert status(machine, "trusted")["capture"] is None
    assert "denied" in machine.run("cat", told["capture"], user="trusted", status=1).stderr


def test_the_capture_has_no_secret_and_nothing_of_another_user_but_names(recorded):
    _, capture = recorded
    everything = "".join([
        cli("info", "--commands", capture).stdout, cli("info", "--format", "json", capture).stdout,
        *(cli("export", capture, "--format", "folded", "-e", event).stdout
          for event in ("cpu-clock", "off-cpu"))])
    assert "--pin=…" in everything and "private-tool" in everything
    for secret in ("hunter2", "private-diary", "read_diary", "write_letters", "/home/guest"):
        assert secret not in everything


@pytest.fixture(scope="module")
def killed(machine):
    """The recorder's whole unit is killed while the boot waits for a disk that is not there."""
    machine.run("systemctl", "disable", "--no-reload", *PLANTED)
    machine.shell(f"""cat >{UNITS}/killer.service; systemctl enable --no-reload killer
        echo 'LABEL=gone none swap x-systemd.device-timeout=20 0 0' >/etc/fstab""",
                  input=service("/bin/sh -c 'until test -s /run/opflame-boot/*/samples.opflame; do "
                                "sleep 1; done; sleep 3; systemctl kill -s KILL opflame-boot@*'",
                                "DefaultDependencies=no\nAfter=local-fs-pre.target", ""))
    machine.cli("boot", "arm", "--duration", 600, user="trusted")
    machine.reboot()
    return await_capture(machine, "trusted")


def test_a_killed_recorder_is_disarmed_and_keeps_what_it_had(machine, killed):
    told, capture = killed
    assert not armed(machine) and told["boot"]["reached"]
    assert "ended-early" in warning_codes(capture)
    assert cli_json("report", capture)["samples"] > 0


def test_a_disk_that_never_comes_is_named(killed):
    told, _ = killed
    assert any(re.fullmatch("The device /dev/disk/by-label/gone held up .* never appeared",
                            finding["message"]) for finding in told["findings"]), told


@pytest.fixture(scope="module")
def hung(machine, killed):
    """root's recorder hangs before it is ready, while another records for a long time."""
    machine.shell(f"""systemctl disable --no-reload killer; rm /etc/fstab
        mkdir {UNITS}/opflame-boot@0.service.d
        printf '[Service]\\nExecStart=\\nExecStart=sleep infinity\\nTimeoutStartSec=600\\n' \\
            >{UNITS}/opflame-boot@0.service.d/hang.conf""")
    machine.cli("boot", "arm")
    machine.cli("boot", "arm", "--duration", 600, user="trusted")
    machine.reboot()


def test_a_recorder_that_hangs_does_not_hold_up_the_boot(machine, hung):
    await_shell(machine, "systemctl -q is-active multi-user.target")
    assert machine.shell("systemctl show -P ActiveState opflame-boot@0") == "activating\n"
    assert status(machine, "trusted")["recording"] and not armed(machine)


@pytest.fixture(scope="module")
def shut_down(machine, hung):
    machine.cli("boot", "arm", "--duration", 599, user="trusted")
    machine.reboot()


def test_a_shutdown_saves_the_recording(machine, shut_down):
    told = status(machine, "trusted")
    assert told["capture"].endswith("/boot-2.opflame") and told["boot"]["reached"]


def test_a_power_cut_disarms_too_and_the_user_is_told(machine, shut_down):
    assert status(machine, "trusted")["recording"]
    machine.reset()
    told = status(machine, "trusted")
    assert (told["armed"], told["recording"], told["lost"]) == (False, False, True)
    assert unit_time(machine, f"opflame-boot@{USERS['trusted']}-599", "InactiveExit") == 0
