"""The findings for programs whose reason for being slow is known, recorded without privilege."""

import contextlib
import csv
import http.server
import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest

from support.accounts import need_refusing_kernel
from support.desktop import Desktop
from support.programs import CLI, cli, cli_json, need, warning_codes
from support.reports import Report

pytestmark = pytest.mark.real_time

WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def run():
    """run(*command) is the capture of a default recording. Each command is recorded once."""
    need_refusing_kernel()
    folder, captures = Path(tempfile.mkdtemp(prefix="opflame-findings-")), {}

    def record(*command, **options):
        if command not in captures:
            captures[command] = folder / f"{len(captures)}.opflame"
            cli("record", "-o", captures[command], *command, status=None,
                program=[*WITHOUT_PRIVILEGE, CLI], **options)
        return captures[command]

    yield record
    shutil.rmtree(folder)


@pytest.fixture
def cause(run, workload):
    return lambda name: run(workload("causes.c"), name)


@pytest.fixture
def slow_server():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(1)
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def findings(capture):
    """The findings, but for those that come of the other tests keeping the CPUs busy: the lack of
    a CPU, and the stalls that this makes of a loop's short turns."""
    report = cli_json("report", capture)
    assert report["finding"] == report["findings"][0]
    weights = [finding["weight"] for finding in report["findings"] if finding["kind"] != "stalls"]
    assert weights == sorted(weights, reverse=True) and len(weights) <= 3
    for finding in report["findings"]:
        print(finding["message"])
        assert "function" not in finding or finding["weight"] > 0.02 * finding["whole"]
    return [finding for finding in report["findings"]
            if finding["kind"] not in ("preempted", "stalls")]


def assert_first(capture, **expected):
    first = findings(capture)[0]
    assert {key: first.get(key) for key in expected} == expected
    return first


@pytest.mark.parametrize("name, expected", [
    ("compute", {"kind": "running", "function": "checksum"}),
    ("sleep", {"kind": "waiting", "cause": "sleep", "function": "wait_for_server"}),
    ("busy-worker", {"kind": "running", "function": "render"}),
    ("sleeping-worker", {"kind": "waiting", "cause": "sleep", "function": "wait_for_server"}),
    ("lock", {"kind": "waiting", "name": "table_mutex", "function": "save_all"}),
    ("faults", {"kind": "kernel", "function": None}),
    ("loop", {"kind": "running", "function": "checksum"}),
    ("flat", {"kind": "running", "function": "parse"}),
])
def test_the_cause_is_found_beside_idle_threads(cause, name, expected):
    assert_first(cause(name), **expected)


def test_a_pipe_is_the_cause_if_its_writer_is_not_recorded(run, workload):
    with subprocess.Popen(["sleep", "3"], stdout=subprocess.PIPE) as writer:
        capture = run(workload("causes.c"), "pipe", stdin=writer.stdout)
    assert_first(capture, kind="waiting", cause="pipe", function="read_answer")


def test_a_pipe_hands_the_blame_to_its_busy_writer(run, workload):
    program = workload("causes.c")
    assert_first(run("sh", "-c", f"{program} busy-worker | {program} pipe"), function="render")


def test_the_rows_stay_cpu_time_for_a_program_that_only_sleeps(run):
    capture = run("sleep", "0.5")
    assert assert_first(capture, kind="waiting", cause="sleep")["weight"] > 4.5e8
    report = cli_json("report", capture)
    assert report["event"] == "cpu-clock" and report["weight"] < 1e8
    assert "[sleeping]" not in cli("report", capture).stdout
    assert not warning_codes(capture)


def test_a_script_hands_the_blame_to_its_children(run):
    assert_first(run("sh", "-c", "sleep 0.6; true"), kind="waiting", cause="sleep")


def test_the_kernel_is_named_with_the_way_to_see_into_it(run):
    capture = run("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100")
    assert_first(capture, kind="kernel", function=None)
    assert warning_codes(capture) == {"kernel-not-sampled"}
    assert "opflame-cli record --kernel" in cli("report", capture).stderr


def test_other_programs_take_the_cpu(run, workload):
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    program = workload("causes.c")
    with contextlib.ExitStack() as rivals:
        for _ in range(3):
            rival = subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"])
            rivals.enter_context(rival)
            rivals.callback(rival.kill)
        capture = run(*pinned, program, "compute")
    assert cli_json("report", capture)["finding"]["kind"] == "preempted"


def test_waits_are_listed_by_cause_in_every_format(cause):
    capture = cause("lock")
    rows = cli_json("report", capture, "--by", "cause")["rows"]
    assert rows == cli_json("report", capture, "-e", "off-cpu", "--by", "cause")["rows"]
    lock, = (row for row in rows if row["name"] == "table_mutex")
    assert (lock["kind"], lock["function"]) == ("lock", "save_all") and lock["self"] > 1.5e8
    assert (lock["holder"]["thread"], lock["holder"]["function"]) == ("indexer", "reindex")
    assert {row["kind"] for row in rows if row.get("function") == "park"} <= {"idle", "preempted"}

    lines = cli("report", capture, "--by", "cause", "--format", "csv").stdout.splitlines()
    table = csv.DictReader(lines)
    assert [row["holder_function"] for row in table if row["name"] == "table_mutex"] == ["reindex"]
    assert "“indexer” holds that lock in reindex" in cli("report", capture).stdout
    page = Report(cli("export", capture, "--format", "html").stdout)
    assert any("table_mutex" in row[0] and "reindex" in row[-1] for row in page.rows("waits"))
    assert any(text.startswith("Waiting") for text in page.texts("p[@class='legend']/span"))


def test_the_account_adds_up_to_the_run_and_to_each_thread(cause):
    capture = cause("sleep")
    report = cli_json("report", capture, "--by", "account")
    account = report["account"]
    parts = account.keys() - {"total"}
    elapsed = cli_json("info", capture)["runs"][0]["elapsed"]
    assert account["total"] == pytest.approx(elapsed, rel=0.1)
    assert len(report["rows"]) == 8
    for row in [account, *report["rows"]]:
        assert sum(row[part] for part in parts) == pytest.approx(row["total"])


@slow
def test_a_build_names_its_longest_step(run, tmp_path):
    need("make", "g++")
    (tmp_path / "parser.cpp").write_text('#include <regex>\nstd::regex pattern("a+");\n')
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(f"int {name};\n")
    (tmp_path / "Makefile").write_text("CPPFLAGS = -DTOKEN=hunter2\nall: a.o parser.o b.o\n")
    capture = run("make", "-j2", "-C", tmp_path)
    first = assert_first(capture, kind="processes")
    assert first["message"].startswith("cc1plus parser.cpp took ")
    assert ": Installed programs " in cli("report", capture).stdout


@slow
def test_a_loop_of_short_processes(run):
    capture = run("sh", "-c", "i=0; while [ $i -lt 500 ]; do /bin/true; i=$((i + 1)); done")
    assert "500 runs of true took" in " ".join(each["message"] for each in findings(capture))


@slow
def test_a_compressor_in_a_pipeline(run, tmp_path):
    need("gzip")
    data = tmp_path / "data"
    data.write_bytes(random.Random(1).randbytes(4 << 20).hex().encode())
    assert_first(run("sh", "-c", f"cat {data} | gzip -9 | wc -c"), kind="processes", command="gzip")
    assert_first(run("gzip", "-9", "-k", data), kind="running")


@slow
@pytest.mark.parametrize("client", [
    ["curl", "--noproxy", "*"],
    ["/usr/bin/python3", "-S", "-c",
     "import socket, sys; host, port = sys.argv[1].split(':'); "
     "s = socket.create_connection((host, port), 9); "
     "s.send(b'GET / HTTP/1.0\\r\\n\\r\\n'); s.recv(9)"],
], ids=["curl", "python"])
def test_a_client_waits_for_its_server(run, slow_server, client):
    need(client[0])
    assert_first(run(*client, slow_server), kind="waiting", cause="socket", name=slow_server)


@slow
def test_a_file_lock(run, tmp_path):
    need("flock")
    path = tmp_path / "lock"
    hold = ["flock", path, "sh", "-c", "echo; sleep 3"]
    with subprocess.Popen(hold, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert_first(run("flock", path, "true"), kind="waiting", cause="lock", name=str(path))


@slow
def test_a_window_that_idles(run, tmp_path):
    need("gtk3-demo")
    with Desktop(tmp_path) as desktop:
        environment = {**desktop.environment(), "HOME": tmp_path}
        capture = run("--duration", "8", "gtk3-demo", env=environment)
    report = cli_json("report", capture)
    assert report["account"]["idle"] > 4 * report["account"]["waiting"]
    assert findings(capture)[0]["kind"] != "waiting"
