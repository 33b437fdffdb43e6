"""What the command gets, what comes back from it, and where the capture goes."""

import os
import re
import resource
import signal
import socket
import subprocess

import pytest

from support.programs import CLI, SOURCE, cli, cli_json, record, warning_codes

EARLIER = (SOURCE / "tests/capture/fixtures/format-1.opflame").read_bytes()


def test_the_command_has_its_arguments_directory_environment_and_streams(tmp_path):
    script = 'read line; echo "$line|$1|$2|$3|$(pwd)|$COLOUR"; echo complaint >&2'
    (tmp_path / "sub").mkdir()
    result = cli("record", "-o", "c", "--directory", "sub", "sh", "-c", script, "sh", "a b", "--",
                 "-F1", input="typed\n", cwd=tmp_path, env={**os.environ, "COLOUR": "teal"})
    assert result.stdout == f"typed|a b|--|-F1|{tmp_path / 'sub'}|teal\n"
    assert result.stderr.startswith("complaint\n")
    assert (tmp_path / "c").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("before", [[], ["--"], ["-F99"], ["-g", "--"], ["-ecpu-clock"]])
@pytest.mark.parametrize("words", [["-n", "x"], ["--", "-c1", "--"], ["echo", "--"], ["-p1"], []])
def test_the_commands_own_words_are_never_taken_for_options(tmp_path, before, words):
    expected = subprocess.check_output(["echo", *words], text=True)
    assert cli("record", "-o", tmp_path / "c", *before, "echo", *words).stdout == expected


@pytest.mark.parametrize("name", ["-only", "-e1", "-F99", "--allocations", "-o"])
@pytest.mark.parametrize("option", ["-o", "--output", "-qo"])
def test_the_value_of_an_option_is_never_taken_for_one(tmp_path, option, name):
    said = cli("record", option, name, "-F99", "echo", option, name, "-F99", cwd=tmp_path).stdout
    assert said == f"{option} {name} -F99\n"
    assert os.listdir(tmp_path) == [name]
    page = cli("export", tmp_path / name, "--title", name, "--format", "html", "-o-").stdout
    assert f"<h1>{name}</h1>" in page


@pytest.mark.parametrize("ignored", [[], [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT]])
def test_the_command_inherits_what_it_would_without_us(tmp_path, ignored):
    def prepare():
        resource.setrlimit(resource.RLIMIT_NOFILE, (500, 1000))
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)

    # Signals above 28 are left out, as the C library keeps some for itself.
    script = r"ls /proc/$$/fd; ulimit -n; nice; grep -oP '^Sig(Blk|Ign).*\K.{7}$' /proc/self/status"
    with open(os.devnull) as extra:
        options = {"pass_fds": [extra.fileno()], "stdin": subprocess.DEVNULL,
                   "preexec_fn": prepare}
        alone = subprocess.check_output(["sh", "-c", script], text=True, **options)
        command = ["-o", tmp_path / "c", "sh", "-c", script]
        assert cli("record", "--no-marks", *command, **options).stdout == alone
        # The socket for marks has the highest number that the hard limit allows.
        assert sorted(cli("record", *command, **options).stdout.split()) == sorted(
            [*alone.split(), "999"])


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 3", 3),
                                            ("kill -SEGV $$", 128 + signal.SIGSEGV)])
def test_the_exit_status_is_the_commands(tmp_path, script, status):
    codes = warning_codes(record(tmp_path / "c", "sh", "-c", script, status=status))
    assert ("program-failed" in codes) == (status != 0)
    assert "few-samples" in codes


def test_a_script_without_an_interpreter_line_runs(tmp_path):
    (tmp_path / "script").write_text('echo "ran $1"\n')
    (tmp_path / "script").chmod(0o755)
    assert cli("record", "-o", "c", "./script", "it", cwd=tmp_path).stdout == "ran it\n"


@pytest.mark.parametrize("arguments, cause", [
    (["no-such-command"], "command not found"),
    (["here"], "type “./here”"),
    (["./absent"], "No such file"),
    (["./text"], "not executable"),
    (["./folder"], "Is a directory"),
    (["./windows"], "line ends"),
    (["./garbage"], "Exec format error"),
    (["--directory", "absent", "true"], "working directory"),
    (["--directory", "text", "true"], "Not a directory"),
    (["--vmlinux", "text", "true"], "kernel image"),
    (["-C", "4000", "true"], "4000"),
    (["-F", "0", "true"], "whole number"),
    (["-F", "9", "-c", "9", "true"], "not both"),
    (["--duration", "1,5", "true"], "such as 2.5"),
    (["--call-graph", "lbr", "true"], "dwarf, fp, none"),
    (["--bogus", "true"], "--bogus"),
    (["-p", "4194305"], "no process 4194305"),
    (["-p", "1", "-a"], "not both"),
    ([], "Nothing to record"),
])
def test_a_bad_request_names_its_cause_and_keeps_the_earlier_capture(tmp_path, arguments, cause):
    programs = {"here": b"#!/bin/sh\n", "windows": b"#!/bin/sh\r\n", "garbage": b"\0\1\2\3"}
    for name, content in {**programs, "text": b"text", "old": EARLIER}.items():
        (tmp_path / name).write_bytes(content)
        (tmp_path / name).chmod(0o755 if name in programs else 0o644)
    (tmp_path / "folder").mkdir()
    before = sorted(tmp_path.iterdir())

    assert cause in cli("record", "-o", "old", *arguments, status=125, cwd=tmp_path).stderr
    cli("record", *arguments, status=125, cwd=tmp_path)
    assert (tmp_path / "old").read_bytes() == EARLIER
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize("output", ["absent/c", ".", "/proc/c"])
def test_an_unwritable_output_is_refused_before_the_command_runs(tmp_path, output):
    said = cli("record", "-o", output, "touch", "ran", status=125, cwd=tmp_path).stderr
    assert "Cannot write" in said
    assert not (tmp_path / "ran").exists()


def test_an_output_never_replaces_its_own_input(tmp_path):
    (tmp_path / "program").write_text("#!/bin/sh\n")
    (tmp_path / "program").chmod(0o755)
    assert "replace" in cli("record", "-oprogram", "./program", status=125, cwd=tmp_path).stderr
    (tmp_path / "link").symlink_to("c")
    saved = record(tmp_path / "link", tmp_path / "program").read_bytes()
    for reader in (["report"], ["info"], ["export", "--format=folded"], ["diff", "c"]):
        assert "replace" in cli(*reader, "c", "-o", "link", status=2, cwd=tmp_path).stderr
    assert (tmp_path / "c").read_bytes() == saved


@pytest.mark.parametrize("reading", [
    ["d/current.opflame"], ["-"], ["--session-dir=d"],
    *(["other", f"--{name}=d/current.opflame"] for name in ("executable", "kallsyms", "vmlinux"))])
def test_an_input_is_spared_however_it_is_named(tmp_path, reading):
    (tmp_path / "d").mkdir()
    (tmp_path / "other").write_text("main 1\n")
    victim = tmp_path / "d/current.opflame"
    victim.write_text("main 2\n")
    for reader in ("report", "annotate"):
        with victim.open() as stdin:
            said = cli(reader, *reading, "-o", victim, status=2, cwd=tmp_path, stdin=stdin).stderr
        assert "replace" in said
    assert victim.read_text() == "main 2\n"


def test_without_o_nothing_is_overwritten(tmp_path):
    for _ in range(3):
        cli("record", "true", cwd=tmp_path)
    names = [path.name for path in tmp_path.iterdir()]
    assert len(names) == 3
    assert all(re.fullmatch(r"true-\d{8}-\d{6}(-\d)?\.opflame", name) for name in names)


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"])
def test_the_output_may_name_rank_host_and_pid(tmp_path, variable):
    record("%r_%h_%p_%%_100%", "true", cwd=tmp_path, env={**os.environ, variable: "7"})
    [name] = os.listdir(tmp_path)
    assert re.fullmatch(rf"7_{re.escape(socket.gethostname())}_\d+_%_100%", name)


@pytest.mark.real_time
def test_appending_adds_a_run_and_refuses_other_files(workload, tmp_path):
    def samples():
        return cli_json("info", tmp_path / "c")["events"][0]["samples"]

    record(tmp_path / "c", "--append", workload("split.c"), 20)
    first, earlier_bytes = samples(), (tmp_path / "c").read_bytes()
    record(tmp_path / "c", "--append", workload("split.c"), 20)
    assert samples() > first * 1.4
    assert (tmp_path / "c").read_bytes().startswith(earlier_bytes)

    (tmp_path / "notes").write_text("precious")
    said = cli("record", "-o", tmp_path / "notes", "--append", "true", status=125).stderr
    assert "not an Opflame capture" in said
    assert (tmp_path / "notes").read_text() == "precious"


def test_operfs_options_work(workload, tmp_path):
    cli("record", "--callgraph", "--separate-thread", "--separate-cpu", "--lazy-conversion",
        "--events=cpu-clock:500000",
        "--session-dir=session", workload("split.c"), 20, cwd=tmp_path)
    report = cli_json("report", "--session-dir", tmp_path / "session")
    assert report["rows"][0]["name"] == "mix"
    assert report["weight"] % 500000 == 0


def test_a_capture_holds_neither_stack_memory_nor_environment(workload, tmp_path):
    capture = record(tmp_path / "c", workload("split.c"), 30,
                     env={**os.environ, "TOKEN": "very-private-value"})
    data, at, content = capture.read_bytes(), 16, b""
    while at < len(data):
        size = int.from_bytes(data[at + 4:at + 8], "little")
        content, at = content + data[at + 20:at + 20 + size], at + 20 + size
    content = subprocess.run(["zstd", "-dc"], input=content, capture_output=True).stdout
    assert b"spin" in content
    assert b"very-private-value" not in content


def test_a_cpu_that_comes_online_is_told_of(tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2 or subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("it takes two CPUs and a namespace")
    (tmp_path / "online").write_text(f"{cpus[0]}\n")
    script = 'mount --bind online /sys/devices/system/cpu/online && exec "$@"'
    record("c", "sh", "-c", f"echo {cpus[0]},{cpus[1]} >online", cwd=tmp_path,
           program=[*private, "sh", "-c", script, "sh", CLI])
    assert "new-cpus" in warning_codes(tmp_path / "c")
