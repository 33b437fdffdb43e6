"""The presets, the events dialog and the Counters page."""

import re

import pytest

from support.events import need_event, need_no_counters, skylake  # noqa: F401
from support.programs import cli_json, folded, need, share

DAEMONRC = """CHOSEN_EVENTS_0=CPU_CLK_UNHALTED:500000:0:0:1
NR_CHOSEN=1
SEPARATE_THREAD=1
VMLINUX=none
BUF_SIZE=65536
CALLGRAPH=16
"""


def choose_preset(window, name):
    window.press("What to measure")
    window.find(name, "list item").click()
    window.wait_gone(name, "list item")


def open_dialog(window):
    window.press("What to measure")
    window.press("Events and Settings…")
    dialog = window.find("Events and Settings", "dialog")
    dialog.find("Software events")
    assert dialog.find("Search events", "text").has("focused")
    return dialog


def close_dialog(window):
    window.key("Escape")
    window.wait_gone("Events and Settings", "dialog")


def add_event(window, dialog, text):
    dialog.find("Search events", "text").fill(text)
    window.key("Return")
    window.wait(lambda: not dialog.find("Search events", "text").text, "the event to be added")


def expect_command(dialog, arguments):
    dialog.find(re.compile("^opflame-cli " + re.escape(arguments) + "( -- |$)"), "label")


def pick(window, combo, item):
    combo.click()
    window.find(item, "menu item").click()


def counter_rows(window, wanted):
    """The rows of the Counters page by their first word, once there is one called `wanted`."""
    table = window.page("Counters").find("Counters", "table")

    def rows():
        found = {row[0].split()[0]: row[1:] for row in table.rows()}
        return wanted in found and found

    return window.wait(rows, f"a row for {wanted}")


@pytest.mark.parametrize("pace, amount", [("Events per sample", "50000000"),
                                          ("Samples a second", "20")])
@pytest.mark.slow
def test_sampling_faster_reaches_an_event_with_its_own_pace(launch, workload, pace, amount):
    window = launch()
    dialog = open_dialog(window)
    add_event(window, dialog, "cpu-clock")
    card = dialog.find("cpu-clock", "filler")
    pick(window, card.find(role="combo box"), pace)
    card.find("Rate or period", "spin button").fill(amount)
    window.key("Tab")
    close_dialog(window)
    window.record(f"{workload('split.c')} 100")
    window.press("Sample Faster")
    window.wait(lambda: len(window.runs()) == 2, "the second capture")
    window.find("Record", "push button")
    events = [cli_json("info", run)["events"][0] for run in window.runs()]
    slow, fast = (1e9 * event["samples"] / event["weight"] for event in events)
    assert 13 < slow <= 21 and fast > 150


def test_the_waiting_preset_opens_on_the_waits_of_a_busy_program(launch, workload):
    window = launch()
    choose_preset(window, "Waiting")
    window.record(f"{workload('split.c')} 300; sleep 0.02")
    choice = window.find("Event", "combo box").accessible
    window.wait(lambda: choice.follow("Selection.GetSelectedChild", "i", 0).get(
        "Accessible", "Name") == "Waiting", "the waits to be shown")


def keep_options(home, options):
    (settings := home / ".config/glib-2.0/settings/keyfile").parent.mkdir(parents=True)
    settings.write_text(f"[org/opflame/Opflame]\nrecord-options={{{options}}}\n")


def test_the_counters_column_grows_with_a_long_name(launch, tmp_path):
    name = "software/config=0x000000000000000000000002/u"
    keep_options(tmp_path, f"'count_only': <true>, 'events': <[b'{name}']>")
    window = launch(size=(1024, 600))
    window.record("true")
    cell = window.page("Counters").find("Counters", "table").find(name, "table cell")
    assert cell.box[2] > 7 * len(name)


def test_a_refused_event_gives_way_to_the_timer(launch, workload, tmp_path):
    keep_options(tmp_path, "'events': <[b'no-such-event']>")
    window = launch()
    window.type(f"{workload('split.c')} 30")
    window.key("Return")
    window.find(re.compile("no-such-event"), "alert")
    window.press("Record with the Timer")
    window.wait(window.runs, "a capture")
    window.find("Record", "push button")
    assert cli_json("info", *window.runs())["events"][0]["name"] == "cpu-clock"


def test_it_records_with_what_the_dialog_chose(launch, workload):
    window = launch()
    dialog = open_dialog(window)
    dialog.find("Search events", "text").fill("new page")
    dialog.wait_gone("cpu-clock")
    window.key("Return", "Return")
    card = dialog.find("page-faults", "filler")
    pick(window, card.find(role="combo box"), "Events per sample")
    card.find("Rate or period", "spin button").fill("200")
    card.find("Kernel", "check box").click()
    add_event(window, dialog, "cpu-clock")
    window.press("Settings")
    dialog.find("Stack bytes", "spin button").fill("8192")
    window.key("Tab")
    expect_command(dialog, "record -e page-faults/period=200/u -e cpu-clock "
                           "--call-graph dwarf,8192")
    close_dialog(window)

    window.record(workload("pages.c"))
    capture = window.runs()[-1]
    faults, clock = cli_json("info", capture)["events"]
    assert (faults["name"], clock["name"]) == ("page-faults:u", "cpu-clock")
    assert faults["weight"] == 200 * faults["samples"]
    assert 0.75 < share(folded(capture), lambda frames: "first_touch" in frames) < 0.85
    assert int(counter_rows(window, "page-faults")["page-faults"][0]) == pytest.approx(40000, 0.02)


def test_mistakes_and_missing_counters_are_explained(launch):
    need_no_counters()
    window = launch()
    window.press("What to measure")
    window.wait(lambda: not window.find("Cycles", "list item").has("sensitive"))
    window.key("Escape")

    dialog = open_dialog(window)
    add_event(window, dialog, "cycles")
    dialog.find("cycles", "filler").find(re.compile("^Not available: .*hardware counters"), "label")
    add_event(window, dialog, "page-fualts<b>")
    dialog.find(re.compile("nearest names are: page-faults"), "label")
    dialog.find("Search events", "text").fill("cycles:0")
    window.key("Return")
    dialog.find(re.compile("period must be .* above zero"), "label")
    window.press("Remove page-fualts<b>")
    expect_command(dialog, "record -e cycles")
    add_event(window, dialog, "cpu/event=0x24/")
    dialog.find("cpu", "filler").find("An event that other machines have.", "label")


def test_masks_precision_and_too_many_counters(launch, skylake):  # noqa: F811
    window = launch(env=skylake)
    dialog = open_dialog(window)
    add_event(window, dialog, "mem_load_retired")
    dialog.find(re.compile("needs a unit mask"), "label")
    dialog.find("L1_HIT").click()
    dialog.wait_gone(re.compile("needs a unit mask"), "label")
    window.press("Precise")
    expect_command(dialog, "record -e mem_load_retired:L1_HIT:P")

    conflict = re.compile("cannot be counted together")
    add_event(window, dialog, "cycles,instructions")
    dialog.find(conflict, "label")
    window.press("Remove mem_load_retired")
    dialog.wait_gone(conflict, "label")


def notes_in(dialog):
    """What the catalogue's first rows remark, by event."""
    return {row[0].strip(): row[-1] for row in dialog.find("Available events").rows(100)}


def test_tracepoints_are_tried_as_they_come_into_view(launch):
    need_event("sched:sched_switch")
    window = launch()
    dialog = open_dialog(window)
    dialog.find("Search events", "text").fill("syscalls:*")
    window.wait(lambda: list(notes_in(dialog).values())[1:4] == [""] * 3 and
                list(notes_in(dialog).values())[-1] == "not tried yet", "the first to be tried")


def test_tracepoints_are_listed_through_the_broker(window_of):
    need_event("sched:sched_process_exit")
    user, window = window_of("admin")
    dialog = open_dialog(window)
    dialog.find("Search events", "text").fill("tracepoint")
    dialog.wait_gone("cpu-clock")
    window.key("Return")
    window.press("List Tracepoints…")
    dialog.find(re.compile("no authentication agent"), "label")
    assert notes_in(dialog)["GROUP:NAME"] == "needs a password"

    dialog.find("Search events", "text").fill("sched_process_exit")
    dialog.find("No Event Matches", "label")
    terminal = user.agent(window.process.pid)
    window.press("List Tracepoints…")
    terminal.give_password()
    window.wait(lambda: notes_in(dialog).get("sched:sched_process_exit") == "needs a password",
                "the tracepoint to be tried")
    dialog.find("Search events", "text").click()
    window.key("Return", "Return")
    expect_command(dialog, "record -e sched:sched_process_exit")
    assert user.machine.processes("opflame-broker")
    close_dialog(window)
    window.wait(lambda: not user.machine.processes("opflame-broker"), "the broker to end")


@pytest.mark.slow
def test_imported_and_saved_presets_last(launch, tmp_path):
    window = launch()
    dialog = open_dialog(window)
    for outcome in "Cannot read .*daemonrc", "were imported.*BUF_SIZE":
        window.press("Import or reset")
        window.press("Import ~/.oprofile/daemonrc")
        dialog.find(re.compile(outcome), "label")
        (tmp_path / ".oprofile").mkdir(exist_ok=True)
        (tmp_path / ".oprofile" / "daemonrc").write_text(DAEMONRC)
    imported = "record -e CPU_CLK_UNHALTED/period=500000/u --max-depth 16"
    expect_command(dialog, imported)
    window.press("Save as Preset…")
    window.find("Name of the preset", "text").fill("Lab <1>")
    window.key("Return")
    dialog.find(re.compile("now among the presets"), "label")
    close_dialog(window)
    choose_preset(window, "Waiting")
    window.quit()

    window = launch()
    dialog = open_dialog(window)
    expect_command(dialog, "record --off-cpu --max-depth 16")
    window.press("Settings")
    dialog.find("Thread", "combo box")
    window.press("Import or reset")
    window.press("Reset to Defaults")
    expect_command(dialog, "record")
    close_dialog(window)
    choose_preset(window, "Lab <1>")
    expect_command(open_dialog(window), imported)
    close_dialog(window)
    window.press("What to measure")
    window.press("Delete “Lab <1>”")
    window.wait_gone("Lab <1>", "list item")


def test_counting_by_thread_and_over_repeats(launch, workload):
    window = launch()
    choose_preset(window, "Count only")
    window.record(workload("pages.c"))
    rows = counter_rows(window, "cycles")
    assert rows["cycles"][0] != "0" and int(rows["page-faults"][0]) == pytest.approx(40000, 0.02)

    window.press("By Thread")
    window.press("Count Again")
    window.wait(lambda: len(window.runs()) == 2, "a second run")
    assert any(cell.startswith("80") for cell in counter_rows(window, "helper")["helper"])

    window.press("Repeat…")
    window.find("Number of runs", "spin button").fill("3")
    window.press("Start")
    window.find(re.compile("^Mean of 3 runs"), "label")
    window.press("Total")
    assert counter_rows(window, "page-faults")["page-faults"][1].startswith("± 0.")


def test_time_is_the_default_with_counters_too_and_cycles_are_a_preset(launch, workload,
                                                                       skylake):  # noqa: F811
    window = launch(env=skylake)
    window.record(f"{workload('split.c')} 20")
    choose_preset(window, "Cycles")
    window.record()
    assert [cli_json("info", run)["events"][0]["name"] for run in window.runs()] == [
        "cpu-clock", "cycles"]


@pytest.mark.slow
def test_without_counters_the_cache_preset_simulates(launch, workload):
    need_no_counters()
    need("valgrind")
    window = launch()
    window.press("What to measure")
    window.find("Simulated cache misses", "list item").click()
    window.find("Command", "text").fill(f"{workload('misses.c')} endless")
    window.key("Return")
    window.find("Simulating", "label")
    window.find(re.compile(r"[1-9].* M instructions"), "label")
    assert not window.find("Pause").has("sensitive")
    window.press("Stop")
    window.find("Record", "push button")
    window.find(re.compile(r"simulated cache misses is under stride, misses\.c"), "push button")
    window.find(re.compile(r"^Miss rate 100%"), "label")
    window.page("List")
    assert "Miss rate" in [header.name for header in window.find_all(role="table column header")]
