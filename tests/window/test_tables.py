"""The function table, the call tree, callers and callees, and the Compare page."""

import csv
import re

import pytest

from support.programs import cli_json, record
from support.window import Widget

STACKS = """\
main;parse;read 300
main;parse;parse;read 100
main;parse;parse 50
main;<b>draw & 40
main 10
"""


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.folded").write_text(STACKS)
    return tmp_path / "small.folded"


def wait_for_names(window, table, names):
    window.wait(lambda: [row[0] for row in table.rows(len(names) + 1)] == names, f"{names}")


def indent(tree, name):
    """Where a row's drawing begins. It takes pixels, as ATK gives all rows the same place."""
    _, y, _, height = tree.find(name, "table cell").box
    return int(tree.window.desktop.run(
        "import", "-window", "root", "-crop", f"200x{height - 4}+{tree.box[0] + 1}+{y + 2}",
        "+repage", "-trim", "-format", "%X", "info:"))


def test_the_function_table_sorts_searches_and_exports(launch, small, tmp_path):
    window = launch(small)
    window.page("Functions")
    table = window.find("Functions", "table")
    wait_for_names(window, table, ["read", "parse", "<b>draw &", "main"])
    assert [cell.split()[-1] for cell in table.rows()[1][1:3]] == ["10.0%", "90.0%"]

    window.find("Total", "table column header").click()
    wait_for_names(window, table, ["main", "parse", "read", "<b>draw &"])
    window.press("Export as CSV")
    window.choose_file(tmp_path / "table.csv")
    window.wait((tmp_path / "table.csv").exists, "the export")
    assert [(row["name"], row["total"]) for row in csv.DictReader((tmp_path / "table.csv").open())
            ] == [("main", "500"), ("parse", "450"), ("read", "400"), ("<b>draw &", "40")]

    window.wait(lambda: window.frame.has("active"), "the focus")
    window.press("Copy Table")
    window.find("Table copied", "label")
    window.key("ctrl+f")
    window.type("PAR")
    wait_for_names(window, table, ["parse"])
    window.find("1 of 4 rows match", "label")


def test_the_call_tree_opens_both_ways(launch, small):
    window = launch(small)
    window.page("Call Tree")
    tree = window.find("Call tree", "tree table")
    window.press("Collapse All")
    wait_for_names(window, tree, ["all", "main"])
    window.press("Expand Hot Path")
    wait_for_names(window, tree, ["all", "main", "parse", "read", "parse", "<b>draw &"])
    wait_for_names(window, window.find("Callers", "table"), ["parse"])
    window.wait(lambda: 0 < indent(tree, "all") < indent(tree, "main") < indent(tree, "parse"),
                "each level to be indented further")

    window.press("Bottom-Up")
    wait_for_names(window, tree, ["all", "read", "parse", "<b>draw &", "main"])
    tree.find("parse", "table cell").click()
    window.key("Right")
    wait_for_names(window, tree, ["all", "read", "parse", "parse", "<b>draw &", "main"])
    wait_for_names(window, window.find("Callers", "table"), ["main", "parse"])
    window.find("Callers", "table").find("main", "table cell").click()
    wait_for_names(window, window.find("Callees", "table"), ["parse", "<b>draw &"])


def test_the_call_tree_folds_start_up_code_until_it_is_activated(launch, tmp_path):
    (tmp_path / "pool.folded").write_text("clone3;start_thread;serve;read 5\n"
                                          "clone3;start_thread;index 2\n")
    window = launch("pool.folded")
    window.page("Call Tree")
    tree = window.find("Call tree", "tree table")
    wait_for_names(window, tree, ["all", "start-up · 2 frames folded", "serve", "read", "index"])
    tree.find("serve", "table cell").click()
    window.key("Left", "Left", "Return")
    wait_for_names(window, tree, ["all", "clone3", "start_thread", "serve", "index"])


def test_very_many_functions_and_a_very_deep_stack(launch, tmp_path):
    path = tmp_path / "large.folded"
    path.write_text("".join(f"main;f{i} {i + 1}\n" for i in range(100000))
                    + "main;" + "down;" * 30000 + "bottom 9000000000\n")
    window = launch(path)
    window.page("Functions")
    window.find("100003 rows", "label")
    window.key("alt+3")
    window.press("Expand Hot Path")
    window.find("bottom", "label")


def name_on_line(table, line):
    cell = Widget(table.window, table.accessible.follow("Table.GetAccessibleAt", "ii", line, 0))
    return " ".join(filter(None, (part.name for part in cell.children() or [cell])))


@pytest.mark.parametrize("page, name, role, n_above", [("List", "Functions", "table", 0),
                                                       ("Call Tree", "Call tree", "tree table", 1)])
def test_a_long_table_has_all_its_rows(launch, tmp_path, page, name, role, n_above):
    n_rows = 20000
    (tmp_path / "wide.folded").write_text("".join(f"f{i:05} {i + 1}\n" for i in range(n_rows)))
    window = launch("wide.folded")
    window.page(page)
    table = window.find(name, role)
    last = n_above + n_rows - 1

    def shows(first, final):
        return (table.accessible.get("Table", "NRows") == last + 1 and
                (name_on_line(table, n_above), name_on_line(table, last)) == (first, final))

    window.wait(lambda: len(table.rows(3)) == 3, "the first rows")
    table.click(0.3, 0.5)
    window.key("End")
    window.find("f00000", "label")
    window.wait(lambda: table.accessible.call("Table.IsRowSelected", "i", last), "the last row")
    window.wait(lambda: shows("f19999", "f00000"), "all rows")

    # The screen reader has seen both ends, and must not be left with their old names.
    window.find("Function", "table column header").click()
    window.wait(lambda: shows("f00000", "f19999"), "the other order")
    window.wait(lambda: table.accessible.call("Table.IsRowSelected", "i", n_above), "the cursor")
    window.press("Export as CSV")
    window.choose_file(tmp_path / "table.csv")
    window.wait((tmp_path / "table.csv").exists, "the export")
    assert [row["name"] for row in csv.DictReader((tmp_path / "table.csv").open())][n_above:] == [
        f"f{i:05}" for i in range(n_rows)]


def test_threads_get_a_column_each(launch, workload, tmp_path):
    capture = record(tmp_path / "crew.opflame", workload("crew.c"), 30)
    window = launch(capture)
    window.page("Functions")
    window.press("Filter and Split")
    window.press("Thread")
    header = window.find(re.compile(r"^heavy worker \(\d+\)$"), "table column header")
    assert header.name in [column["name"] for column in
                           cli_json("report", capture, "--split", "thread")["columns"]]
    window.find(re.compile(r"^light \("), "table column header")


def test_one_click_leads_from_memcmp_to_the_own_line(launch, search_runs):
    window = launch(search_runs.before)
    window.page("Functions")
    window.find("Functions", "table").find(re.compile("memcmp|bcmp"), "table cell").click()
    lines = window.find("Calling lines", "table")
    window.wait(lambda: [(row[0], row[-1]) for row in lines.rows(1)]
                == [("main", f"templates.cpp:{search_runs.line}")], "the calling line")


def test_compare_names_the_gain(launch, search_runs):
    window = launch(search_runs.before)
    window.find("Flame graph")
    window.key("alt+5")
    window.press("Pin as Baseline")
    window.find("This run is the baseline", "label")
    window.key("ctrl+o")
    window.choose_file(search_runs.after)
    lead = cli_json("diff", search_runs.before, search_runs.after)["figures"][0]
    window.find(f"Elapsed time: {lead['message']}", "label")
    window.find(re.compile("^The largest gain is in std::find, called from main"), "label")
    changes = window.find("Changed functions", "table")
    window.wait(lambda: any(row[3].startswith("−") for row in changes.rows(1)), "a gain")

    window.press("Difference")
    window.find("Differential flame graph")
    window.press("Side by Side")
    window.find("Flame graph before")
    window.find("Flame graph after")
    window.press("Whole Run")
    window.find("page-faults")


def test_compare_refuses_runs_with_no_event_in_common(launch, small, tmp_path):
    (tmp_path / "other.txt").write_text("app 7 1.5: 100 cycles:\n\t1234 main (/opt/app)\n\n")
    window = launch(small)
    window.find("Flame graph")
    window.key("alt+5")
    window.press("Pin as Baseline")
    window.key("ctrl+o")
    window.choose_file(tmp_path / "other.txt")
    window.find(re.compile("no event in common.*cycles"), "label")
