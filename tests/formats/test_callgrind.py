"""Callgrind's and Cachegrind's own files, held against the scripts that come with them."""

import random
import re
import subprocess

import pytest

from formats.views import stacks, warnings, write
from support.programs import cli, cli_json, need

# The example of Valgrind's manual, in the project's own words: `shared` has two callers.
SHARED = """events: Ticks
fl=a.c
fn=main
1 20
cfn=first
calls=1 5
2 400
cfi=b.c
cfn=shared
calls=3 9
3 400
fn=first
5 100
cfi=b.c
cfn=shared
calls=2 9
6 300
fl=b.c
fn=shared
9 700
"""


@pytest.fixture(scope="module")
def valgrind(workload, tmp_path_factory):
    def run(tool, *options):
        need("valgrind")
        out = tmp_path_factory.mktemp(tool) / "out"
        subprocess.run(["valgrind", f"--tool={tool}", f"--{tool}-out-file={out}", *options,
                        "--LL=8388608,16,64", workload("misses.c")], check=True,
                       capture_output=True)
        return out

    return run


@pytest.fixture(scope="module")
def callgrind(valgrind):
    return valgrind("callgrind", "--cache-sim=yes", "--branch-sim=yes", "--dump-instr=yes",
                    "--collect-jumps=yes")


@pytest.fixture(scope="module")
def cachegrind(valgrind):
    return valgrind("cachegrind", "--cache-sim=yes", "--branch-sim=yes")


def annotate(script, path, *options):
    """For each event, the script's total and its cost of each function in misses.c."""
    text = subprocess.run([script, "--auto=no", "--show-percs=no", "--threshold=0" if
                           script == "cg_annotate" else "--threshold=100", *options, path],
                          capture_output=True, text=True, check=True, cwd="/").stdout
    # From Valgrind 3.21 on, cg_annotate writes a function before its file.
    text = re.sub(r"(?m)  (\w+):(\S*misses\.c)$", r"  \2:\1", text)
    events = re.search("^Events shown: +(.*)", text, re.M)[1].split()
    numbers = rf"((?: +[\d,.]+){{{len(events)}}}) +"
    found = re.findall(rf"^[ <>]*?{numbers}(PROGRAM TOTALS|\S*misses\.c:\w+)", f" {text}".replace(
        "\n", "\n "), re.M)
    return {event: {name.split(":")[-1]: int(re.sub(r"\D", "", "0" + costs.split()[column]))
                    for costs, name in found} for column, event in enumerate(events)}


def costs(path, event, kind="self"):
    report = cli_json("report", path, "-e", event)
    rows = {row["name"]: row[kind] for row in report["rows"]}
    return {"PROGRAM TOTALS": report["weight"], **rows}


@pytest.mark.parametrize("tool, script", [("callgrind", "callgrind_annotate"),
                                          ("cachegrind", "cg_annotate")])
def test_every_event_has_the_costs_of_valgrinds_script(request, tool, script):
    path = request.getfixturevalue(tool)
    expected = annotate(script, path)
    assert len(expected) == 13 and {"PROGRAM TOTALS", "stride", "guess"} <= set(expected["Ir"])
    for event, theirs in expected.items():
        ours = costs(path, event)
        assert {name: ours.get(name, 0) for name in theirs} == theirs, event
    assert costs(path, "simulated-cache-misses")["PROGRAM TOTALS"] == sum(
        expected[event]["PROGRAM TOTALS"] for event in ("DLmr", "DLmw"))
    info = cli_json("info", path)
    assert info["runs"][0]["simulated_caches"].endswith("LL=8388608,16,64")
    assert "simulated" in {warning["code"] for warning in info["warnings"]}
    assert all(event["name"].startswith("simulated-") for event in info["events"])


def test_total_costs_are_callgrinds_inclusive_ones(callgrind):
    theirs = annotate("callgrind_annotate", callgrind, "--inclusive=yes")["DLmr"]
    ours = costs(callgrind, "DLmr", "total")
    for name in ("few", "many", "stride"):
        assert ours[name] == pytest.approx(theirs[name], abs=2)


def test_the_program_gives_assembly_only_when_it_is_named(callgrind, workload):
    listing = cli("annotate", callgrind, "-e", "DLmr", "--assembly", "--executable",
                  workload("misses.c")).stdout
    assert re.search(r"9\d\.\d%.*\b(movz|ldrb)", listing)


@pytest.mark.slow
def test_parts_threads_and_callers_in_one_file_add_up(valgrind, callgrind):
    path = valgrind("callgrind", "--combine-dumps=yes", "--dump-every-bb=50000", "--cache-sim=yes",
                    "--separate-callers=9")
    assert path.read_text().count("totals:") > 3
    for event in ("Ir", "D1mr"):
        assert costs(path, event)["stride"] == costs(callgrind, event)["stride"]
    assert costs(path, "DLmr", "total")["many"] == pytest.approx(60000, abs=9)


def test_a_cut_file_opens_with_a_warning(callgrind, cachegrind, tmp_path):
    for path in (callgrind, cachegrind):
        text = path.read_text()
        cut = write(tmp_path, text[:len(text) // 2])
        assert 0 < cli_json("report", cut)["weight"] < cli_json("report", path)["weight"]
        assert "damaged" in warnings(cut)


def test_a_shared_function_is_split_among_its_callers(tmp_path):
    path = write(tmp_path, SHARED)
    assert stacks(path) == {"main": 20, "main;first": 100, "main;first;shared": 300,
                            "main;shared": 400}
    assert set(warnings(path)) == {"estimate"}
    assert cli_json("report", path)["event"] == "Ticks"


@pytest.mark.parametrize("old, new", [("9 700", "9 7x0"), ("9 700", "9 1 2"), ("9 700", "fn=(4)"),
                                      ("9 700", "9 " + "9" * 30), ("9 700", "calls=1 2")])
def test_damage_names_its_line(tmp_path, old, new):
    path = write(tmp_path, SHARED.replace(old, new))
    assert "line 20" in warnings(path)["damaged"]
    assert cli_json("report", path)["weight"] == 120


def test_too_many_events_are_refused(tmp_path):
    path = write(tmp_path, SHARED.replace("Ticks", " ".join(f"e{n}" for n in range(65))))
    assert "limit of 64" in cli("info", path, status=1).stderr


def test_an_export_opens_again_with_its_event_and_costs(tmp_path, split_capture):
    cli("export", split_capture, "--format", "callgrind", "-o", tmp_path / "out")
    before, after = (cli_json("report", path) for path in (split_capture, tmp_path / "out"))
    assert [after[key] for key in ("event", "unit")] == [before[key] for key in ("event", "unit")]
    assert after["weight"] == pytest.approx(before["weight"])


@pytest.mark.parametrize("seed", range(5))
def test_any_graph_keeps_each_functions_own_cost(tmp_path, seed):
    choose = random.Random(seed)
    own = {f"f{n}": choose.choice([1, 7, 10 ** 9]) * choose.randint(1, 99) for n in range(40)}
    text = "events: A\n" + "".join(
        f"fn={name}\n1 {cost // 3}\n2 {cost - cost // 3}\n" + "".join(
            f"cfn={callee}\ncalls=1 1\n3 {choose.choice([0, 5, 10 ** 11])}\n"
            for callee in choose.sample(sorted(own), 3)) for name, cost in own.items())
    found = costs(write(tmp_path, text), "A")
    assert found == {"PROGRAM TOTALS": sum(own.values()), **own}
