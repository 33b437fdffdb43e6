"""The window in small, sharp, large-lettered and high-contrast settings, and in each language."""

import collections
import re

import pytest

from support.accessible import Accessible
from support.desktop import Desktop
from support.languages import LOCALES
from support.marks import slow
from support.profiles import write_phases, write_stacks
from support.programs import WORKLOADS, compile_program, need, record
from support.tour import BUTTONS, Tour, showing
from support.window import Window

SMALL = (1024, 600)
CONTROLS = (*BUTTONS, "spin button", "check box", "combo box", "page tab", "text", "table",
            "tree table", "list", "list box", "slider", "terminal")
# WCAG's enhanced ratio for text, and its ratio for graphics.
TEXT_CONTRAST, MARK_CONTRAST = 7, 3


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two recordings with threads, waits and a warning, which take the most room."""
    folder = tmp_path_factory.mktemp("runs")
    compile_program(WORKLOADS / "crew.c", folder / "crew")
    return [record(folder / f"{name}.opflame", "--off-cpu", "--", "sh", "-c",
                   f"./crew {steps}; exit 1", status=None, cwd=folder)
            for name, steps in (("before", 20), ("after", 10))]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("small"), SMALL) as desktop:
        yield desktop


def start_tour(launch, runs, language=None, **options):
    window = launch(runs[0], **options)
    tour = Tour(window, language)
    tour.find("Timeline", "list")
    window.key("ctrl+b", "ctrl+o")
    window.choose_file(runs[1])
    window.wait(lambda: any("crew 10" in label.name for label in showing(window.frame, ["label"])))
    return tour


def is_inside(widget, role):
    path = widget.accessible
    while (above := path.get("Accessible", "Parent"))[1] != widget.window.accessible.path:
        path = Accessible(path.bus, *above)
        if path.call("Accessible.GetRoleName") == role:
            return True
    return False


def faults(top, screen):
    """What is nameless, or cut off by the edge of the window or of the screen."""
    left, upper, width, height = top.box
    found = [f"is {width}x{height}"] if width > screen[0] or height > screen[1] else []
    if not top.name:
        found.append("has no name")
    for widget in showing(top, CONTROLS):
        name, (x, y, wide, high) = widget.name, widget.box
        if not name and not widget.accessible.get_related("labelled-by"):
            found.append(f"{widget.role} at {widget.box} has no name")
        if not (left <= x <= left + width - wide and upper <= y <= upper + height - high or
                is_inside(widget, "scroll pane")):
            found.append(f"{widget.role} {name!r} at {widget.box} is cut off")
    return found


def expect_no_faults(tour, screen):
    found = {}
    for title, top in tour.everything():
        # What has just appeared may still be moving into place.
        for _ in range(3):
            found[title] = tour.window.wait(lambda: [faults(top, screen)])[0]
            if not found[title]:
                break
    report = "\n".join(f"{title}: {fault}" for title, each in found.items() for fault in each)
    assert not report, report


@pytest.mark.parametrize("language", [None, *slow(*LOCALES)])
def test_everything_has_a_name_and_fits_a_small_screen(launch, small, runs, speaking, language):
    tour = start_tour(launch, runs, language, on=small, env=language and speaking(language))
    expect_no_faults(tour, SMALL)


@pytest.mark.parametrize("language", [None, *LOCALES])
def test_the_empty_window_has_names_and_fits(launch, small, speaking, language):
    window = launch(on=small, env=language and speaking(language))
    Tour(window, language).find("Try the _Demo", "push button")
    assert faults(window.frame, SMALL) == []


@pytest.mark.slow
def test_everything_fits_with_large_text(launch, runs, desktop, speaking):
    """In French, whose words are the longest."""
    tour = start_tour(launch, runs, "fr", text_scale=1.25, env=speaking("fr"))
    expect_no_faults(tour, desktop.screen)


def drawn_heights(window):
    frame = window.find("Flame graph", "list").find(re.compile("^early, "))
    track = window.find("Timeline", "list").find(re.compile("^boss "))
    cell = window.page("Functions").find("early", "table cell")
    return [frame.box[3], track.box[2], cell.box[3]]


def test_drawn_rows_grow_with_the_text(launch, tmp_path):
    window = launch(write_phases(tmp_path))
    usual = drawn_heights(window)
    window.quit()
    large = drawn_heights(launch(write_phases(tmp_path), text_scale=1.5))
    assert all(after > 1.3 * before for before, after in zip(usual, large))


def pixels(window, box):
    """The rows of a part of the screen, as lists of (red, green, blue)."""
    need("import")
    x, y, width, height = (window.scale * each for each in box)
    path = window.home / "pixels.rgb"
    window.desktop.run("import", "-silent", "-window", "root", "-depth", 8, "-crop",
                       f"{width}x{height}+{x}+{y}", f"rgb:{path}")
    colours = list(zip(*[iter(path.read_bytes())] * 3))
    return [colours[start:start + width] for start in range(0, len(colours), width)]


def contrast(*colours):
    def luminance(colour):
        linear = [c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4
                  for c in colour]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def commonest(rows):
    return collections.Counter(colour for row in rows for colour in row).most_common(1)[0][0]


def text_contrast(rows):
    fill = commonest(rows)
    return max(contrast(fill, colour) for colour in {colour for row in rows for colour in row})


def weakest_contrasts(window):
    """Of the frames' labels and edges, and of the timeline's bars and ruler."""
    graph, timeline = window.find("Flame graph", "list"), window.find("Timeline", "list")
    background = commonest(pixels(window, graph.box))
    labels, edges = [], []
    for frame in graph.children():
        rows = pixels(window, frame.box)
        labels.append(text_contrast([row[4:-4] for row in rows[4:-4]]))
        edges.append(max(contrast(background, row[len(row) // 2]) for row in rows[:3]))
    x, y, width, height = timeline.find(re.compile("^app")).box
    bars = commonest(pixels(window, (x + width, y, 400, height)))
    ruler = pixels(window, (x + width + 2, timeline.box[1], 400, y - timeline.box[1]))
    return {"labels": min(labels) >= TEXT_CONTRAST, "edges": min(edges) >= TEXT_CONTRAST,
            "bars": contrast(bars, background) >= MARK_CONTRAST,
            "ruler": text_contrast(ruler) >= TEXT_CONTRAST}


@pytest.mark.parametrize("theme", ["HighContrast", "HighContrastInverse"])
def test_our_own_drawing_has_high_contrast(launch, tmp_path, theme):
    stack = ("\tffffffff81000010 kernel_work+0x1 ([kernel.kallsyms])\n"
             "\t7f0000001000 library_work+0x1 (/usr/lib/libwork.so)\n"
             "\t1000 main+0x1 (/home/me/app)\n\n")
    profile = tmp_path / "kinds.txt"
    profile.write_text("".join(
        f"app 100/100 [000] {100 + i / 1000:.6f}: 1000000 cpu-clock:\n{stack}"
        for i in range(1000)))
    window = launch(profile, theme=theme)
    window.find(re.compile("^kernel_work, "), "list item")
    seen = {}
    try:
        window.wait(lambda: seen.update(weakest_contrasts(window)) or all(seen.values()))
    except AssertionError:
        pytest.fail(f"strong enough: {seen}")


def test_frames_are_sharp_on_a_dense_screen(tmp_path):
    """Letters that were drawn small and then enlarged would have equal or blurred neighbours."""
    with Desktop(tmp_path, (2 * SMALL[0], 2 * SMALL[1])) as desktop:
        window = Window(desktop, tmp_path, [write_stacks(tmp_path)], size=SMALL, scale=2)
        try:
            box = window.find(re.compile("^parse, "), "list item").box
            rows = window.wait(lambda: (rows := pixels(window, box)) and
                               text_contrast(rows[8:-8]) > TEXT_CONTRAST and rows[8:-8])
            steps = {(x % 2, contrast(row[x], row[x + 1]) > 4)
                     for row in rows for x in range(8, 120)}
            assert {(0, True), (1, True)} <= steps
            window.quit()
        finally:
            window.kill()
