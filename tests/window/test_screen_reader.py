"""What a screen reader is told through AT-SPI, with the keyboard alone."""

import re

import pytest

from support.accessible import Accessible, Gone, listening
from support.profiles import write_phases, write_stacks
from support.window import Widget


class Reader:
    """Follows the focus as a screen reader does, from events alone."""

    def __init__(self, window, heard):
        self.window, self.heard = window, heard
        self.start = 0

    def key(self, *keys, busy=False):
        self.start = len(self.heard())
        (self.window.key_while_busy if busy else self.window.key)(*keys)

    def _wait(self, convert, what):
        return self.window.wait(
            lambda: next(filter(None, map(convert, self.heard()[self.start:])), None), what)

    def focus(self, pattern):
        """Waits to be told that the focus is on such an item, and returns it."""
        def convert(event):
            if event.kind == "ActiveDescendantChanged":
                item = Widget(self.window, Accessible(event.source.bus, *event.value))
                try:
                    return re.search(pattern, spoken(item)) and item.has("focused") and item
                except Gone:
                    return None

        return self._wait(convert, f"the focus to be announced on {pattern!r}")

    def first_focus(self, pattern):
        """The same for the graph of a window that has just opened. AT-SPI drops a program's events
        until it has asked who listens, so the focus leaves and returns to be announced again."""
        graph = self.window.find("Flame graph", "list")
        self.window.wait(lambda: graph.find(re.compile(pattern)).has("focused"), "the first focus")
        command = self.window.find("Command", "text")
        self.key("ctrl+l")
        self.event(command, "StateChanged", "focused", 1)
        self.key("alt+1")
        return self.focus(pattern)

    def event(self, source, kind, detail="", number=None):
        self._wait(lambda event: (event.source.path, event.kind, event.detail) ==
                   (source.accessible.path, kind, detail) and number in (None, event.number),
                   f"{kind} {detail}")


@pytest.fixture
def read(launch, desktop):
    # The AT-SPI bridge loses an array for each event that it sends. Only whole stacks let
    # leaks.supp tell that from a leak of ours.
    env = {"ASAN_OPTIONS": "fast_unwind_on_malloc=0:malloc_context_size=10"}
    with listening(desktop.registry) as heard:
        yield lambda *arguments, **options: Reader(launch(*arguments, env=env, **options), heard)


def spoken(item):
    return " ".join(filter(None, (part.name for part in item.children() or [item])))


def parents(item):
    """The names of all that an item branches from, nearest first."""
    names = []
    while above := item.accessible.get_related("node-child-of"):
        item = Widget(item.window, above[0])
        if item.role != "tree table":
            names.append(re.split("[,;]", spoken(item))[0])
    return names


def act(item, name):
    names = [item.accessible.call("Action.GetName", "i", i)
             for i in range(item.accessible.get("Action", "NActions"))]
    assert item.accessible.call("Action.DoAction", "i", names.index(name))


def selected(widget):
    items = (widget.accessible.follow("Selection.GetSelectedChild", "i", i)
             for i in range(widget.accessible.get("Selection", "NSelectedChildren")))
    return [Widget(widget.window, item).name for item in items]


def test_the_flame_graph_is_walked_by_keys(read, tmp_path):
    reader = read(write_stacks(tmp_path))
    graph = reader.window.find("Flame graph", "list")
    assert "arrow keys" in graph.description
    reader.first_focus(r"^step, Total: 50 \(50\.0%\), level 6$")

    reader.key("Home")
    reader.focus("^all, .*level 0$")
    reader.key("Up", "Up", "Up")
    solve = reader.focus("^solve, .*level 3$")
    reader.key("Left")
    parse = reader.focus(r"^parse, Total: 40 \(40\.0%\), level 3$")
    for state in ("selected", "focused"):
        reader.event(solve, "StateChanged", state, 0)
        reader.event(parse, "StateChanged", state, 1)
        assert parse.has(state) and not solve.has(state)
    reader.event(graph, "SelectionChanged")
    assert parse.role == "list item" and selected(graph) == [parse.name]
    assert parents(parse) == ["main", "app", "all"]
    assert parse.description == "Self: 0 (0%)"

    reader.key("Return")
    reader.focus("^parse, .*; Zoomed to this frame$")
    reader.key("Escape")
    reader.focus("^parse, .*level 3$")

    reader.key("ctrl+l")  # and back, without a move in the graph
    reader.event(graph, "StateChanged", "focused", 0)
    reader.key("alt+1")
    reader.focus("^parse, ")

    reader.key("ctrl+f")
    reader.window.type("scan")
    graph.find(re.compile("^scan, .*; Matches the search$"))
    assert len(graph.find_all(re.compile("Matches"))) == 1


@pytest.mark.parametrize("away_and_back", ["ctrl+l alt+1", "Tab shift+Tab"])
def test_focus_that_returns_at_once_is_announced_again(read, tmp_path, away_and_back):
    reader = read(write_stacks(tmp_path))
    frame = reader.first_focus("^step, ")
    reader.event(frame, "StateChanged", "focused", 1)
    reader.key(*away_and_back.split(), busy=True)
    reader.focus("^step, ")
    reader.event(frame, "StateChanged", "focused", 0)


def test_a_new_width_keeps_the_frames_unless_it_adds_some(launch, tmp_path):
    profile = tmp_path / "narrow.folded"
    profile.write_text("main;wide 2099\nmain;sliver 1\n")  # shows in a graph of 1050 pixels
    window = launch(profile, size=(1024, 600))
    graph = window.find("Flame graph", "list")
    window.wait(lambda: 900 < graph.point(x=1)[0] < 1024, "the graph to be laid out")
    wide = graph.find(re.compile("^wide, "))
    before = wide.box[2]

    window.resize(1044, 600)
    window.wait(lambda: wide.box[2] > before, "the same item to grow")
    assert wide.has("selected") and not graph.find_all(re.compile("^sliver, "))

    window.resize(1366, 600)
    graph.find(re.compile("^sliver, "))
    assert graph.find(re.compile("^wide, ")).accessible.path != wide.accessible.path


def test_frames_have_places_and_actions(launch, tmp_path):
    window = launch(write_stacks(tmp_path))
    graph = window.find("Flame graph", "list")
    write = graph.find(re.compile("^write, "))
    assert graph.accessible.follow("Component.GetAccessibleAtPoint", "iiu", *write.point(),
                                   0).path == write.accessible.path
    assert graph.accessible.call("Selection.SelectChild", "i",
                                 write.accessible.call("Accessible.GetIndexInParent"))
    assert selected(graph) == [write.name]

    act(graph.find(re.compile("^read, ")), "click")
    assert selected(graph)[0].startswith("read, ")
    act(graph.find(re.compile("^parse, ")), "zoom")
    window.find("Zoomed to parse (40)", "label")
    assert graph.find(re.compile("^parse, ")).box[2] == graph.find(re.compile("^all, ")).box[2]
    act(graph.find(re.compile("^scan, ")), "menu")
    window.find(role="menu item")


def test_only_frames_in_view_are_showing(launch, tmp_path):
    profile = tmp_path / "deep.folded"
    profile.write_text(";".join(f"f{i}" for i in range(100)) + " 5\n")
    window = launch(profile)
    graph = window.find("Flame graph", "list")
    graph.find(re.compile("^f0, "))
    root, *_, tip = graph.children()
    assert not tip.has("showing")
    assert tip.accessible.call("Component.GrabFocus")
    window.wait(lambda: tip.has("showing") and tip.has("focused") and not root.has("showing"))
    assert graph.box[1] <= tip.box[1] < graph.box[1] + graph.box[3]


def test_the_timeline_is_walked_by_keys(read, tmp_path):
    reader = read(write_phases(tmp_path))
    window = reader.window
    timeline = window.find("Timeline", "list")
    timeline.find(re.compile("^helper"))
    window.wait(lambda: window.find("Flame graph", "list").has("focused"))
    assert timeline.has("multiselectable") and "Space" in timeline.description

    reader.key(*["shift+Tab"] * 5)  # past its options, the tabs, the filter and the search
    process = reader.focus(r"^\S+ \(100\); CPU time: 1\.10 s \(100%\)$")
    reader.key("End")
    helper = reader.focus(r"^helper \(101\); CPU time: 100 ms \(9\.1%\)$")
    assert parents(helper) == [process.name.split(";")[0]] and not helper.has("selected")
    reader.key("space")
    reader.event(helper, "StateChanged", "selected", 1)
    reader.event(timeline, "SelectionChanged")
    assert helper.name in selected(timeline)
    reader.key("space")
    reader.event(helper, "StateChanged", "selected", 0)

    reader.key("Right")
    reader.focus(r"^helper \(101\); At 20 ms$")
    reader.key("Up")
    boss = reader.focus(r"^boss \(100\); Sample at 2\d ms in early$")
    assert "CPU time: 1.00 s" in boss.description
    window.xdotool("keydown", "Shift_L")
    try:
        reader.key("Right")
        reader.focus("Selected from 20 ms to 40 ms$")
    finally:
        window.xdotool("keyup", "Shift_L")
    window.find(re.compile(r"^100% of 2\d\.0 ms"), "push button")


def test_tracks_have_actions(launch, tmp_path):
    window = launch(write_phases(tmp_path))
    timeline = window.find("Timeline", "list")
    helper = timeline.find(re.compile("^helper "))
    boss = timeline.children()[1]
    act(helper, "click")
    assert helper.has("selected") and not boss.has("selected")
    act(boss, "toggle")
    assert helper.has("selected") and boss.has("selected")
    assert timeline.accessible.call("Selection.ClearSelection")
    assert selected(timeline) == []


def test_the_call_tree_tells_depth_and_what_is_open(read, tmp_path):
    reader = read(write_stacks(tmp_path))
    reader.first_focus("^step, ")
    reader.key("alt+3")
    tree = reader.window.find("Call tree", "tree table")
    leaf = reader.focus("^step$")
    assert parents(leaf) == ["solve", "solve", "solve", "main", "app", "all"]
    assert not leaf.has("expandable")

    reader.key("Down")
    parse = reader.focus("^parse$")
    assert parents(parse) == ["main", "app", "all"]
    assert parse.has("expandable") and not parse.has("expanded")
    reader.key("Right")
    parse = reader.focus("^parse$")
    reader.window.wait(lambda: parse.has("expanded"))
    assert "scan" in [row[0] for row in tree.rows()]
    act(parse, "expand or contract")
    reader.window.wait(lambda: "scan" not in [row[0] for row in tree.rows()])


def test_tab_follows_the_panes_in_order(read, tmp_path):
    reader = read(write_phases(tmp_path), size=(1024, 600))
    reader.first_focus("^(early|late), ")
    reader.key("Left")
    reader.window.find("Source options")
    for name in ("Previous hot line", "Next hot line", "Source", "Assembly", "Source options"):
        reader.key("Tab")
        reader.event(reader.window.find(name), "StateChanged", "focused", 1)
