"""Recordings of code whose callers the top of the stack and the unwind tables do not give."""

import platform
import subprocess

import pytest

from support.marks import slow
from support.names import PROGRAMS, build, instructions, name_addresses, names_in, run
from support.programs import cli_json, folded, need, perf_command, record, share

only_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it is x86-64's code")


@pytest.fixture(scope="module")
def hidden(tmp_path_factory):
    return build(tmp_path_factory.mktemp("hidden"), "hidden.c", "-fno-stack-clash-protection")


def stacks_in(leaf, capture):
    stacks = [(frames[1:], weight) for frames, weight in folded(capture) if frames[-1] == leaf]
    assert stacks, folded(capture)
    return stacks


def after(name, frames):
    return frames[frames.index(name) + 1:] if name in frames else None


def truncation(capture):
    return next(warning for warning in cli_json("info", capture)["warnings"]
                if warning["code"] == "truncated-stacks")


@pytest.mark.parametrize("kind, callees", [
    ("tail_calls", ["last_hop", "leaf"]),
    ("moved_code", ["moved_leaf"]),
    pytest.param("no_rules", ["without_rules"], marks=only_x86_64),
    pytest.param("false_rules", ["with_false_rules"], marks=only_x86_64),
    pytest.param("rules_in_red_zone", ["with_red_zone"], marks=only_x86_64),
    pytest.param("generated_code", ["[jit]"], marks=only_x86_64),
])
def test_callers_are_proven(hidden, tmp_path, kind, callees):
    stacks = stacks_in(callees[-1], record(tmp_path / "c", hidden, kind))
    assert share(stacks, lambda frames: after("main", frames) == ["run", kind, *callees]) > 0.95


def test_a_library_in_a_memfd_keeps_its_names(hidden, tmp_path):
    library = build(tmp_path, "hidden.c", "-shared", "-fPIC")
    stacks = stacks_in("leaf", record(tmp_path / "c", hidden, "memfd", library))
    expected = ["memfd_library", "run", "unwritten_frame", "leaf"]
    assert share(stacks, lambda frames: after("main", frames) == expected) > 0.5


def test_the_copy_goes_past_an_unwritten_page_once_it_has_met_it(hidden, tmp_path):
    stacks = stacks_in("leaf", record(tmp_path / "c", hidden, "unwritten_frame"))
    expected = ["run", "unwritten_frame", "leaf"]
    assert share(stacks, lambda frames: after("main", frames) == expected) > 0.7


@pytest.mark.parametrize("kind, leaf", [("large_frame", "leaf"), ("signal_stack", "leaf"),
                                        pytest.param("borrowed_frame", "[jit]", marks=only_x86_64)])
def test_likely_callers_are_marked_as_inferred(hidden, tmp_path, kind, leaf):
    stacks = stacks_in(leaf, record(tmp_path / "c", hidden, kind))
    assert all("[inferred]" in frames or frames[0] == "[truncated]" for frames, _ in stacks)
    assert share(stacks, lambda frames: {"_start", "main", "run", kind} <= set(frames)) > 0.6


@pytest.mark.parametrize("depth, turn, least_whole", [(400, 10, 0), *slow(
    (400, 1, 0), (400, 100, 0.6), (30000, 500, 0.3))])
def test_callers_that_take_turns_are_not_mixed_up(tmp_path, depth, turn, least_whole):
    capture = record(tmp_path / "c", build(tmp_path, "turns.c"), depth, turn, 600)
    stacks = stacks_in("under_first", capture) + stacks_in("under_second", capture)
    assert share(stacks, lambda frames: {"first", "under_second"} <= set(frames)
                 or {"second", "under_first"} <= set(frames)) < 0.01
    assert share(stacks, lambda frames: frames[0] == "_start") >= least_whole
    assert all(frames.count("descend") == depth + 1 for frames, _ in stacks if "main" in frames)


@pytest.mark.parametrize("callers, joined", [(1, True), (2, False)])
def test_cut_stacks_of_perf_are_joined_unless_two_callers_fit(tmp_path, callers, joined):
    data = tmp_path / "perf.data"
    peer = subprocess.run([*perf_command(), "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "999",
                           "--call-graph", "dwarf,2048", "-o", data, build(tmp_path, "dips.c"),
                           str(callers)], capture_output=True, text=True)
    if peer.returncode != 0:
        pytest.skip(f"perf cannot record here: {peer.stderr}")
    assert share(stacks_in("early", data), lambda frames: frames[0] == "[truncated]") == 1
    for frames, _ in stacks_in("late", data):
        assert (frames[0] == "_start" and "first" in frames) == ("[inferred]" in frames) == joined


@pytest.mark.slow
@only_x86_64
def test_calls_from_go_to_c_keep_their_goroutine(tmp_path):
    run("go", "build", "-o", tmp_path / "callers", PROGRAMS / "callers.go")
    stacks = stacks_in("grind", record(tmp_path / "c", tmp_path / "callers"))
    assert all("main.main" in frames or frames[0] == "[truncated]" for frames, _ in stacks)
    assert share(stacks, lambda frames: "main.often" in frames) == pytest.approx(0.7, abs=0.1)
    assert share(stacks, lambda frames: "main.seldom" in frames) == pytest.approx(0.2, abs=0.1)


@only_x86_64
@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_frame_pointers_that_skip_callers_are_marked(tmp_path, flags):
    program = build(tmp_path, "hidden.c", flags)
    capture = record(tmp_path / "c", "--call-graph", "fp", program, "generated_code")
    assert all(frames[0] == "[truncated]" for frames, _ in stacks_in("[jit]", capture))

    capture = record(tmp_path / "c", "--call-graph", "fp", program, "large_frame")
    stacks = stacks_in("leaf", capture)
    if flags == "-fno-omit-frame-pointer":
        assert share(stacks, lambda frames: frames[0] != "[truncated]"
                     and after("main", frames) == ["run", "large_frame", "leaf"]) > 0.95
    else:
        assert all({"[truncated]", "[missing callers]"} & set(frames) for frames, _ in stacks)
        warning = truncation(capture)
        assert "in hidden, in code that keeps no frame pointer" in warning["message"]
        assert "--call-graph dwarf," in warning["remedy"] and "65528" not in warning["remedy"]


def test_a_depth_limit_is_not_blamed_on_the_copy(hidden, tmp_path):
    warning = truncation(record(tmp_path / "c", "--max-depth", 2, hidden, "tail_calls"))
    assert "in hidden, at the limit" in warning["message"] and "remedy" not in warning


def names_at(program, symbol):
    address = next(line for line in run("nm", program).splitlines() if line.endswith(f" {symbol}"))
    return names_in(name_addresses(program, [int(address.split()[0], 16)]))


def test_folded_functions_have_all_their_names(tmp_path):
    program = build(tmp_path, "folded.c", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")
    assert names_at(program, "really_hot") == {"never_called ≡ really_hot"}
    assert names_at(program, "main") == {"main"}


def test_code_with_lines_and_no_symbol_keeps_its_lines(tmp_path):
    need("as", "ld")
    (tmp_path / "bare.s").write_text('.file 1 "Work.hs"\n.text\n.loc 1 7\nret\n')
    run("as", "-g", "bare.s", "-o", "bare.o", cwd=tmp_path)
    run("ld", "-shared", "bare.o", "-o", "bare", cwd=tmp_path)
    [frame] = name_addresses(tmp_path / "bare", [instructions(tmp_path / "bare", ".text")[0][0]])
    assert [(place["name"], place["line"]) for place in frame["chain"]] == [("[Work.hs]", 7)]
