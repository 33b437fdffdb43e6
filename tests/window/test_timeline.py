"""The timeline and the process chart."""

import re

import pytest

from support.profiles import write_phases, write_script
from support.programs import record

N_THREADS, N_CPUS = 2000, 256


@pytest.fixture
def phases(tmp_path):
    return write_phases(tmp_path)


def expect_functions(window, *names):
    table = window.page("Functions").find(role="table")
    window.wait(lambda: {"early", "late", "aside"} & {cell for row in table.rows() for cell in row}
                == set(names), f"just {names}")


def track(chart, name):
    return chart.find(re.compile(f"^{name}[ ;]"))


def test_dragging_filters_by_time(launch, phases):
    window = launch(phases)
    timeline = window.find("Timeline", "list")
    track(timeline, "helper")
    timeline.drag((0.5, 0.6), (0.35, 0.6))
    expect_functions(window, "early")
    timeline.drag((0.5, 0.6), (0.8, 0.6))  # the range's own edge
    expect_functions(window, "early", "late")
    timeline.click(0.9, 0.6)
    expect_functions(window, "early", "late", "aside")
    window.key("alt+Left")
    expect_functions(window, "early", "late")


def test_picking_tracks(launch, phases):
    window = launch(phases)
    timeline = window.find("Timeline", "list")
    track(timeline, "helper").click()
    expect_functions(window, "aside")
    assert track(timeline, "helper").has("selected")
    window.xdotool("keydown", "ctrl")
    timeline.children()[1].click()
    window.xdotool("keyup", "ctrl")
    expect_functions(window, "early", "late", "aside")
    window.press("CPUs")
    track(timeline, "CPU 0").click()
    expect_functions(window, "early", "late")


def test_keys_filter_and_zoom_to_single_samples(launch, phases):
    window = launch(phases)
    timeline = window.find("Timeline", "list")
    track(timeline, "helper")
    timeline.click(0.5, 0.1)
    window.key("Home", "Down", *["Right"] * 30, "shift+Right")
    timeline.find(re.compile(r"Sample at 6\d\d(\.\d+)? ms in late"))
    window.key(*["plus"] * 4, "Left")
    timeline.find(re.compile(r"Sample at 6\d\d\.\d\d+ ms in late"))
    expect_functions(window, "late")
    timeline.click(0.5, 0.1)
    window.key("Escape", "Escape", "End", "space")
    expect_functions(window, "aside")


def test_the_selection_and_the_search_are_marked(launch, phases):
    window = launch(phases)
    timeline = window.find("Timeline", "list")
    assert "Under" not in track(timeline, "helper").name
    window.find("Flame graph", "list").find(re.compile("^aside, "), "list item").click()
    timeline.find(re.compile("^helper.*Under aside: 100 ms"))
    assert "Under" not in timeline.children()[1].name
    window.key("ctrl+f")
    window.type("late")
    window.wait(lambda: "Under search matches: 500 ms" in timeline.children()[1].name, "matches")
    assert "Under" not in track(timeline, "helper").name
    window.key("Escape")
    window.wait(lambda: "matches" not in timeline.children()[1].name, "the matches to go")


def test_many_threads_and_cpus(launch, tmp_path):
    samples = [(f"worker{i}", 1000 + i, i % N_CPUS, i / 1e4, "early") for i in range(N_THREADS)]
    samples += [("busy", 99, 255, 0.3 + i / 1e3, "late") for i in range(20)]
    window = launch(write_script(tmp_path / "many.txt", samples))
    timeline = window.find("Timeline", "list")
    window.wait(lambda: timeline.accessible.get_child_count() == N_THREADS + 2, "every thread")
    assert timeline.children(2)[1].name.startswith("busy")
    timeline.click(0.5, 0.1)
    window.key("End", "Return")
    expect_functions(window, "early")
    window.press("CPUs")
    window.wait(lambda: timeline.accessible.get_child_count() == N_CPUS, "every CPU")
    assert timeline.children(1)[0].name.startswith("CPU 255")


def test_waiting_is_told_from_running(launch, tmp_path):
    window = launch(record(tmp_path / "c", "--off-cpu", "sleep", "0.4"))
    name = track(window.find("Timeline", "list"), "sleep").name
    number, unit = re.search(r"Asleep for ([\d.]+) (m?s)", name).groups()
    assert float(number) * (1 if unit == "s" else 1e-3) > 0.35


def test_a_shell_loop_shows_every_process(launch, tmp_path):
    loop = "i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i+1)); done"
    window = launch(record(tmp_path / "c", "sh", "-c", loop))
    chart = window.page("Processes").find("Process chart", "list")
    window.find("201 processes", "label")
    names = [row.name for row in chart.children()]
    assert names[0].startswith("sh (") and "sh -c …" in names[0]
    assert all(name.startswith("true (") and "Started by sh" in name for name in names[1:201])
    assert [name.split(";")[0] for name in names[201:]] == [
        "CPU use (whole machine)", "I/O wait", "Disk throughput", "Memory"]


def test_parallel_jobs_have_their_command_lines(launch, tmp_path):
    jobs = "for i in $(seq 10 29); do sleep 1.$i & done; wait"
    window = launch(record(tmp_path / "c", "--with-arguments", "sh", "-c", jobs))
    chart = window.page("Processes").find("Process chart", "list")
    track(chart, "sleep")
    commands = {row.name.split("; ")[-1] for row in chart.children() if row.name[:5] == "sleep"}
    assert commands == {f"sleep 1.{i}" for i in range(10, 30)}


def test_a_profile_without_times_has_no_timeline(launch, tmp_path):
    (tmp_path / "stacks.folded").write_text("main;early 3\n")
    window = launch(tmp_path / "stacks.folded")
    expect_functions(window, "early")
    assert not window.find_all("Timeline", "list")
