"""The Modules page: own code, supplied files and debuginfod."""

import http.server
import re
import shutil
import subprocess
import threading

import pytest

from support.programs import cli, cli_json, need
from support.sources import HOT_LINE, record_split


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    """A recording of a stripped program, and its debug file, where nothing looks for it."""
    need("objcopy", "strip")
    debug = tmp_path_factory.mktemp("apart") / "symbols"

    def strip(source, program):
        subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
        subprocess.run(["strip", program], check=True)

    return record_split(tmp_path_factory.mktemp("stripped"), prepare=strip), debug


def split_row(window):
    rows = window.find("Modules", "table").rows()
    return next((row for row in rows if "split" in row), [])


def open_modules(launch, capture, **options):
    window = launch(capture, **options)
    window.wait(window.find("Timeline", "list").children, "the layout to be whole")
    window.page("Modules")
    window.wait(lambda: split_row(window), "the program's row")
    return window


def expect_names(window):
    window.wait(lambda: split_row(window)[3:6] == ["Found"] * 3, "symbols and lines")
    window.page("Flame Graph")
    window.find(f"split.c:{HOT_LINE}", "label")
    window.page("Modules")


def test_supplying_a_debug_file(launch, stripped, workload):
    capture, debug = stripped
    window = open_modules(launch, capture)
    assert split_row(window)[3:6] == ["Missing", "Missing", "Found"]
    notes = subprocess.check_output(["readelf", "-n", capture.with_suffix("")], text=True)
    assert f"Build ID: {split_row(window)[6]}\n" in notes

    window.press("Supply File…")
    window.choose_file(debug)
    expect_names(window)
    window.find(re.compile(f"lines are from {debug}"), "label")

    window.press("Supply File…")
    window.choose_file(workload("deep.c"))
    window.find(re.compile("not the build that was recorded"), "label")
    assert split_row(window)[3:6] == ["Found"] * 3


@pytest.mark.slow
def test_found_names_are_saved_in_a_run_and_in_a_copy_of_a_file(launch, stripped, tmp_path):
    capture, debug = stripped
    before = capture.read_bytes()
    (run := tmp_path / ".local/share/opflame/runs/run.opflame").parent.mkdir(parents=True)
    shutil.copy(capture, run)
    for opened, saved in ((run, run), (capture, tmp_path / "copy.opflame")):
        window = open_modules(launch, opened)
        assert not window.find_all("Save Names", "push button")
        window.press("Supply File…")
        window.choose_file(debug)
        window.wait(lambda: split_row(window)[3:6] == ["Found"] * 3, "symbols and lines")
        window.press("Save Names")
        if saved != opened:
            window.choose_file(saved)
        window.find(re.compile("[Ss]aved .*“"), "label")
        window.quit()
        assert "third" in cli("export", saved, "--format", "folded").stdout
        assert cli_json("info", saved)["events"] == cli_json("info", capture)["events"]
    assert capture.read_bytes() == before and run.stat().st_mode & 0o077 == 0


def test_own_code_can_be_overruled_and_is_remembered(launch, tmp_path):
    capture = record_split(tmp_path)
    finding = re.compile(rf"% of .* split\.c:{HOT_LINE}")
    window = open_modules(launch, capture)
    window.find(finding, "push button")
    table = window.find("Modules", "table")
    next(cell for cell in table.children() if cell.has("checked")).click()
    window.wait_gone(finding, "push button")
    window.quit()

    window = open_modules(launch, capture)
    assert not window.find_all(finding, "push button")


@pytest.fixture
def server(stripped):
    """A debuginfod server on loopback that holds its answer back until `release` is set."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            running.requests.append(self.path)
            data = stripped[1].read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data[:100])
            running.release.wait()
            self.wfile.write(data[100:])

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.release = [], threading.Event()
        threading.Thread(target=running.serve_forever).start()
        yield running
        running.release.set()
        running.shutdown()


def test_debuginfod_needs_consent_and_can_be_cancelled(launch, stripped, server):
    url = f"http://127.0.0.1:{server.server_port}"
    window = open_modules(launch, stripped[0], env={"DEBUGINFOD_URLS": url, "no_proxy": "*"})
    window.press("Download…")
    window.find(re.compile(re.escape(url)), "label")
    window.press("Cancel")
    window.wait_gone(re.compile(re.escape(url)))
    assert server.requests == []

    window.press("Download…")
    window.press("Download")
    window.find(re.compile("Downloading debug information"), "label")
    window.wait(lambda: server.requests, "a request")
    window.press("Cancel")
    window.wait_gone(re.compile("Downloading debug information"))
    assert split_row(window)[4] == "Missing"

    server.release.set()
    window.press("Download…")
    window.press("Download")
    expect_names(window)
    assert set(server.requests) == {f"/buildid/{split_row(window)[6]}/debuginfo"}
