"""The window under random use, and with a capture in which every string is hostile."""

import contextlib
import functools
import itertools
import os
import random
import re
import shutil
import subprocess

import pytest

from hardening.test_limits import IS_SANITIZED
from hardening.test_memory import TOO_LARGE
from support import captures
from support.accessible import Gone
from support.crowded import LONG, crowded
from support.eventful import PAGES as EVENTFUL_PAGES, eventful_capture
from support.faults import named
from support.hostile import comma_locale, extreme_capture, write_capture
from support.polkit import status_of
from support.programs import BUILD, SOURCE, WINDOW, cli

FIXTURE = SOURCE / "tests/capture/fixtures/format-1.opflame"
N_STEPS = int(os.environ.get("OPFLAME_RANDOM_STEPS", 150))
SEEDS = os.environ.get("OPFLAME_RANDOM_SEEDS", "1 2").split()
KEYS = ("Up Down Left Right Return BackSpace Escape Escape Home End Page_Down F3 shift+F3 F9 F9 "
        "alt+Left alt+Right ctrl+b ctrl+f ctrl+c e n plus minus").split()
PAGES = [f"alt+{number}" for number in range(1, 9)]
# Threads reserve addresses by the hundred MiB, so it is data that is capped.
CAPPED = [] if IS_SANITIZED else ["prlimit", f"--data={2**30}"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A capture that takes long enough to open for clicks to land meanwhile."""
    choose, path = random.Random(0), tmp_path_factory.mktemp("large") / "large.opflame"
    stacks = (";".join(f"f{choose.randrange(6 ** min(depth, 4))}" for depth in range(12))
              for _ in range(15000))
    cli("export", "-", "-o", path, input="".join(f"{stack} 1\n" for stack in stacks))
    return path


def save_as_runs(home, *captures):
    folder = home / ".local/share/opflame/runs"
    folder.mkdir(parents=True)
    return [shutil.copy(capture, folder / f"{i}-{capture.name}")
            for i, capture in enumerate(captures)]


def run_rows(window, count):
    runs = window.find("Runs", "list box")
    return window.wait(lambda: len(rows := runs.find_all(role="list item")) >= count and rows,
                       "the saved runs")


def close_dialogs(window, main):
    """Random clicks must never reach a file dialog, which leads to all of the user's files."""
    def is_alone():
        # The window manager hears of a dialog only once it is built. The program answers then.
        if any(top.role == "file chooser" for top in window.children()[1:]):
            return window.key("Escape")
        active = window.desktop.run("xprop", "-root", "_NET_ACTIVE_WINDOW").split()[-1]
        return int(active, 16) == main or window.key("Escape")

    window.wait(is_alone, "the dialog to close")


def disarm(home):
    """A wrapper that runs a copy of the window with no recorder and no editor, so that no click
    can start anything."""
    settings = home / ".config/glib-2.0/settings/keyfile"
    tree = home / "tree"
    for folder in (settings.parent, tree / "engine"):
        folder.mkdir(parents=True)
    settings.write_text("[org/opflame/Opflame]\neditor-command='true'\n")
    (tree / "engine/libopflame-engine.a").touch()
    (tree / "data").symlink_to(BUILD / "data")
    return ["sh", "-c", 'shift; exec "$0" "$@"', shutil.copy(WINDOW, tree)]


def random_step(choose, rows):
    def point():
        return ["mousemove", choose.randrange(5, 1360), choose.randrange(70, 760)]

    return choose.choice([
        [*point(), "click", 1], [*point(), "click", 1], [*point(), "click", "--repeat", 2, 1],
        [*point(), "click", 3, "key", *["Down"] * choose.randint(1, 6), "Return"],
        [*point(), "keydown", "ctrl", "click", choose.choice([1, 4, 5]), "keyup", "ctrl"],
        [*point(), "mousedown", 1, *point(), "mouseup", 1],
        ["key", *choose.choices(KEYS, k=3)], ["key", choose.choice(PAGES)],
        ["mousemove", *choose.choice(rows), "click", 1, "mousemove", *choose.choice(rows),
         "click", 1, "key", choose.choice(["Escape", "ctrl+b", *PAGES])],
    ])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.skipif(not WINDOW.exists(), reason="the window was not built")
@pytest.mark.slow
def test_random_clicks_end_without_a_critical(launch, large, tmp_path, seed):
    choose = random.Random(seed)
    runs = save_as_runs(tmp_path, FIXTURE, write_capture(tmp_path), large)
    window = launch(runs[0], wrapper=disarm(tmp_path))
    main = int(window.xdotool("getactivewindow"))
    rows = [row.point() for row in run_rows(window, len(runs))]
    for _ in range(N_STEPS):
        window.xdotool(*random_step(choose, rows))
        close_dialogs(window, main)
    window.key("Escape", "Escape")
    assert window.find(role="frame").name


def test_closing_and_cancelling_in_the_middle_of_a_load(launch, large, tmp_path):
    os.mkfifo(tmp_path / "endless")
    feeder = subprocess.Popen(["sh", "-c", "while echo 'a;b 1'; do sleep 0.01; done >endless"],
                              cwd=tmp_path)
    try:
        save_as_runs(tmp_path, large, FIXTURE)
        window = launch("endless")
        window.press("Cancel")
        window.wait(lambda: feeder.poll() is not None, "the pipe to be closed")
    finally:
        feeder.kill()
        feeder.wait()
    first, second = (row.point() for row in run_rows(window, 2))
    window.xdotool("mousemove", *first, "click", 1, "mousemove", *second, "click", 1,
                   "key", "ctrl+b", "ctrl+q")
    assert window.process.wait(90) == 0


@pytest.mark.parametrize("keys", ["x Escape", "x Return Escape"])
@pytest.mark.slow
def test_a_file_dialog_may_close_while_its_folder_is_slow_to_answer(launch, workload, keys):
    window = launch(FIXTURE, env={"LD_PRELOAD": str(workload("slow-folders.c", "-shared", "-fPIC")),
                                  "ASAN_OPTIONS": "verify_asan_link_order=0"})
    main = int(window.xdotool("getactivewindow"))
    window.page("Functions")
    window.press("Export as CSV")
    dialog = window.find(role="file chooser")
    window.wait(lambda: dialog.has("active"), "the file dialog to get the focus")
    window.key_while_busy(*keys.split())
    close_dialogs(window, main)

    def all_is_answered():
        window.await_last_timer()
        threads = os.listdir(f"/proc/{window.process.pid}/task")
        return not named(threads, "slow-folder")

    window.wait(all_is_answered, "the folder's answers")
    window.await_last_timer()
    window.quit()


def test_a_closed_file_dialog_ignores_a_second_enter(launch, tmp_path):
    window = launch(FIXTURE)
    window.page("Functions")
    window.press("Export as CSV")
    dialog = window.find(role="file chooser")
    entry = window.wait(lambda: next((each for each in dialog.find_all(role="text")
                                      if each.has("focused")), None), "the dialog's entry")
    entry.accessible.call("EditableText.SetTextContents", "s", str(tmp_path / "out.csv"))

    def enter():
        with contextlib.suppress(Gone):
            entry.accessible.call("Action.DoAction", "i", 0)

    window.wait(lambda: (tmp_path / "out.csv").exists() or enter(), "the file")
    enter()
    window.await_last_timer()  # a question whether to replace the file would be up by now
    assert window.accessible.get_child_count() == 1


def test_it_comes_to_rest_after_showing_progress(launch, tmp_path):
    os.mkfifo(tmp_path / "slow")
    with open(tmp_path / "slow", "r+b", buffering=0) as writer:
        window = launch("slow")
        window.find("Opening…", "label")
        writer.write(b"a;b 1\n")
    window.find("Flame graph", "list")
    window.await_last_timer()


@pytest.mark.slow
def test_memory_does_not_grow_over_100_opens(launch, large, tmp_path):
    """Opening a saved run closes the one before."""
    save_as_runs(tmp_path, large, FIXTURE)
    # Otherwise each worker's arena keeps a freed profile or not, by chance, and hides what is live.
    window = launch(env={"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "65536"})
    points = {"Format 1" in row.name: row.point() for row in run_rows(window, 2)}

    def is_open(is_small, tries):
        # On a busy machine, GTK drops a click whose release it sees late.
        if next(tries) % 12 == 0:
            window.xdotool("mousemove", *points[is_small], "click", 1)
        return ("Format 1" in window.frame.name) == is_small

    def open_both(times):
        for is_small in [False, True] * times:
            window.wait(functools.partial(is_open, is_small, itertools.count()), "the run to open")
        return int(status_of(window.process.pid, "RssAnon")[0]), len(
            os.listdir(f"/proc/{window.process.pid}/fd"))

    (kib_before, files_before), (kib, files) = open_both(10), open_both(50)
    print(f"{kib_before} KiB after 20 opens, {kib} KiB after 100 more")
    assert files <= files_before + 2
    # AddressSanitizer holds on to freed memory, and reports leaks itself at the end.
    assert kib - kib_before < 16 * 1024 or b"__asan_init" in WINDOW.read_bytes()


def test_a_copy_is_private_and_can_leave_out_source_and_machine_code(launch, tmp_path):
    def blobs(path):
        chunks = list(captures.chunks(path.read_bytes()))
        return (any(kind == captures.FILES and b"{" in content for kind, content in chunks),
                any(kind == captures.CODE for kind, _ in chunks))

    window = launch(FIXTURE)
    window.find("Flame graph", "list")
    for item, is_kept in (("Save a Copy…", True), ("Save Without Source…", False)):
        copy = tmp_path / f"{is_kept}.opflame"
        window.press("Main Menu")
        window.press(item)
        window.choose_file(copy)
        window.wait(copy.exists, "the copy")
        assert blobs(copy) == (is_kept, is_kept) and copy.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("kind", ["files", "lines", "counters"])
@pytest.mark.slow
def test_rows_that_share_a_long_name_do_not_take_it_down(launch, tmp_path, kind):
    (tmp_path / "file").write_bytes(crowded(kind, 2000, LONG))
    window = launch("file", wrapper=CAPPED)
    window.find(role="page tab")
    for key in ["ctrl+b", *PAGES]:
        window.key(key)
        window.await_rest()


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer cannot work under a cap on memory")
@pytest.mark.slow
def test_files_that_need_too_much_memory_are_refused_and_the_next_one_opens(launch, tmp_path):
    window = launch(wrapper=CAPPED)
    for name in ("samples out of order", "shared names", "inlined frames"):
        (tmp_path / name).write_bytes(TOO_LARGE[name]())
        window.key("ctrl+o")
        window.choose_file(tmp_path / name)
        window.find(re.compile("too large for the memory"))
        window.key("ctrl+o")
        window.choose_file(FIXTURE)
        window.find("Flame graph", "list")
        window.wait_gone(re.compile("too large for the memory"))


def test_every_page_shows_hostile_names_as_text(launch, tmp_path):
    window = launch(write_capture(tmp_path), env=comma_locale(tmp_path))
    window.find(re.compile(r"\d,\d ?%"))
    window.key("ctrl+b")
    seen = []
    for tab in window.find_all(role="page tab"):
        page = window.page(tab.name)
        window.xdotool("mousemove", *page.point())
        seen += window.wait(lambda: [widget.name for _, widget in window.walk()], "the names")
    assert any("<b>&amp;</span>" in name for name in seen)
    assert [name for name in seen if re.search("[\x1b\x07\r\x9b\u202e]|\ninjected", name)] == []
    assert not (tmp_path / "pwned").exists()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [None, *SEEDS])
def test_the_pages_about_time_and_memory_bear_hostile_names_and_numbers(launch, tmp_path, seed):
    (tmp_path / "c.opflame").write_bytes(eventful_capture(seed))
    window = launch("c.opflame")
    window.find("Memory", "page tab")
    titles = [tab.name for tab in window.find_all(role="page tab")]
    assert seed or set(EVENTFUL_PAGES) <= set(titles)
    for title in [title for title in EVENTFUL_PAGES if title in titles]:
        window.page(title)
        window.await_rest()
        names = window.wait(lambda: [widget.name for _, widget in window.walk()], "the names")
        assert any("<b>&amp;</span>" in name for name in names)
        assert [name for name in names
                if re.search(r"[\x1b\x07\r\x9b\u202e]|\ninjected|\b(nan|inf)\b", name)] == []
        # Ctrl+F1 shows the tooltip of what has the focus.
        window.xdotool("mousemove", 500, 420, "mousedown", 1, "mousemove", 700, 420, "mouseup", 1,
                       "click", 1, "key", "Down", "Right", "ctrl+F1", "Down", "space", "Return",
                       "ctrl+F1", "plus", "End", "alt+Left")
        window.await_rest()


@pytest.mark.slow
def test_every_page_draws_numbers_at_the_ends_of_their_ranges(launch, tmp_path):
    capture = tmp_path / "extreme.opflame"
    for seed in (1, 2, 4, 6, 13):
        capture.write_bytes(extreme_capture(seed))
        window = launch(capture)
        window.find(role="page tab")
        window.key("ctrl+b")
        for page in PAGES:
            window.xdotool("key", page, "mousemove", 700, 180, "click", 4, "mousemove", 800, 400)
            window.await_rest()
        assert not re.findall(r".*\b(?:nan|inf)\b", window.dump())
        window.quit()
