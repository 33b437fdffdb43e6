"""Recordings of code whose callers the top of the stack and the unwind tables do not give."""

import os
import platform
import subprocess

import pytest

from support.marks import slow
from support.names import PROGRAMS, build, instructions, name_addresses, names_in, run
from support.programs import CLI, cli, cli_json, folded, need, perf_command, record, share

pytestmark = pytest.mark.real_time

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
    pytest.param("jump_inside", ["side_door", "shared_loop"], marks=only_x86_64),
    pytest.param("last_jump_inside", ["to_side_door", "side_door", "shared_loop"],
                 marks=only_x86_64),
    pytest.param("first_jump_inside", ["into_passage", "passage", "shared_loop"],
                 marks=only_x86_64),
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


@pytest.mark.parametrize("linker", ["bfd", *slow("lld")])
def test_a_memfd_that_is_closed_keeps_its_stacks_and_exported_names(hidden, tmp_path, linker):
    need(f"ld.{linker}")
    library = build(tmp_path, "hidden.c", "-shared", "-fPIC", f"-fuse-ld={linker}")
    # Root could still open the file through /proc.
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    capture = record(tmp_path / "c", "--no-kernel", hidden, "closed_memfd", library,
                     program=[*unprivileged, CLI])
    assert share(folded(capture), lambda frames: "[jit]" not in frames and (
        after("main", frames) or [])[:2] == ["memfd_library", "run"]) > 0.5


@pytest.mark.parametrize("flags", ["", *slow("-fuse-ld=lld", "-no-pie")])
def test_code_that_was_moved_before_attaching_keeps_its_names(tmp_path, flags):
    program = build(tmp_path, "hidden.c", *flags.split())
    with subprocess.Popen([program, "moved_before"], stdout=subprocess.PIPE) as running:
        try:
            running.stdout.readline()
            capture = record(tmp_path / "c", "-p", running.pid, "--duration", 0.2)
        finally:
            running.kill()
    assert share(folded(capture), lambda frames: (after("main", frames) or [])[:3] == [
        "run", "moved_before", "moved_leaf"]) > 0.95


def test_the_copy_goes_past_an_unwritten_page_once_it_has_met_it(hidden, tmp_path):
    stacks = stacks_in("leaf", record(tmp_path / "c", hidden, "unwritten_frame"))
    expected = ["run", "unwritten_frame", "leaf"]
    assert share(stacks, lambda frames: after("main", frames) == expected) > 0.7


@pytest.mark.parametrize("kind", ["large_frame", "signal_stack"])
def test_callers_beyond_the_copy_are_proven(hidden, tmp_path, kind):
    stacks = stacks_in("leaf", record(tmp_path / "c", hidden, kind))
    callers = {"_start", "main", "run", kind}
    assert all(callers <= set(frames) or frames[0] == "[truncated]" for frames, _ in stacks)
    assert share(stacks, lambda frames: frames[0] == "_start" and "[inferred]" not in frames) > 0.4


@only_x86_64
def test_likely_callers_are_marked_as_inferred(hidden, tmp_path):
    stacks = stacks_in("[jit]", record(tmp_path / "c", hidden, "borrowed_frame"))
    assert all("[inferred]" in frames or frames[0] == "[truncated]" for frames, _ in stacks)
    assert share(stacks, lambda frames: {"_start", "main", "borrowed_frame"} <= set(frames)) > 0.6


def is_mixed_up(frames):
    return {"first", "under_second"} <= set(frames) or {"second", "under_first"} <= set(frames)


# On one CPU the program and the recorder get in each other's way, and more readings come late.
@pytest.mark.parametrize("depth, turn, above, on_one_cpu, least_whole", [
    (400, 1, 0, False, 0.4),
    *slow((400, 10, 0, False, 0.4), (400, 100, 0, False, 0.6), (400, 1, 0, True, 0.1),
          (400, 10, 400, True, 0.1), (30000, 500, 0, False, 0.4), (30000, 10, 0, False, 0.1))])
def test_callers_that_take_turns_are_not_mixed_up(tmp_path, depth, turn, above, on_one_cpu,
                                                  least_whole):
    confined = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] * on_one_cpu
    capture = record(tmp_path / "c", build(tmp_path, "turns.c"), depth, turn, 600, above,
                     program=[*confined, CLI])
    stacks = stacks_in("under_first", capture) + stacks_in("under_second", capture)
    assert share(stacks, is_mixed_up) < 0.001
    assert share(stacks, lambda frames: frames[0] == "_start") >= least_whole
    assert all(frames.count("descend") == depth + 1 for frames, _ in stacks if "main" in frames)


@pytest.mark.slow
def test_a_change_in_the_middle_of_a_huge_stack_is_never_shown_as_proven(tmp_path):
    """Neither end of such a stack shows the change, and whole readings are too dear to be many."""
    capture = record(tmp_path / "c", build(tmp_path, "turns.c"), 12000, 10, 600, 12000)
    stacks = stacks_in("under_first", capture) + stacks_in("under_second", capture)
    assert all("[inferred]" in frames or frames[0] == "[truncated]" for frames, _ in stacks)
    assert share(stacks, lambda frames: frames[0] == "[truncated]") > 0.5


@pytest.mark.parametrize("depth, is_pinned", [(1, False), (400, True)])
def test_only_deep_stacks_get_pinned_readers(tmp_path, depth, is_pinned):
    # The command's parent is the keeper, whose parent is the recorder.
    script = ('"$0" $1 20 200; read -r _ _ _ recorder _ </proc/$PPID/stat;'
              "cat /proc/$recorder/task/*/comm")
    threads = cli("record", "-o", tmp_path / "c", "sh", "-c", script, build(tmp_path, "turns.c"),
                  depth).stdout.split()
    assert "watcher" in threads and ("pinned" in threads) == is_pinned


def perf_record(data, call_graph, *command):
    peer = subprocess.run([*perf_command(), "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "999",
                           "--call-graph", call_graph, "-o", data, *map(str, command)],
                          capture_output=True, text=True)
    if peer.returncode != 0:
        pytest.skip(f"perf cannot record here: {peer.stderr}")
    return data


@pytest.mark.parametrize("callers, joined", [(1, True), (2, False)])
def test_cut_stacks_of_perf_are_joined_unless_two_callers_fit(tmp_path, callers, joined):
    data = perf_record(tmp_path / "perf.data", "dwarf,2048", build(tmp_path, "dips.c"), callers)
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


@pytest.mark.slow
@only_x86_64
def test_short_visits_to_the_system_stack_keep_their_goroutine(tmp_path):
    run("go", "build", "-o", tmp_path / "visits", PROGRAMS / "visits.go")
    stacks = folded(record(tmp_path / "c", tmp_path / "visits"))
    for leaf, caller in ("runtime.stopTheWorldWithSema", "main.stats"), ("blink", "main.calls"):
        visits = [stack for stack in stacks if leaf in stack[0]]
        assert all(caller in frames or "[truncated]" in frames for frames, _ in visits)
        assert share(visits, lambda frames: caller in frames) > 0.5


@only_x86_64
@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_frame_pointers_that_skip_callers_are_marked(tmp_path, flags):
    program = build(tmp_path, "hidden.c", flags)
    capture = record(tmp_path / "c", "--call-graph", "fp", program, "generated_code")
    for frames, _ in stacks_in("[jit]", capture):
        assert frames[0] == "[truncated]" or frames[-2] in ("[missing callers]", "generated_code")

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


@only_x86_64
@pytest.mark.parametrize("flags, is_marked", [("-fomit-frame-pointer", True),
                                              ("-fno-omit-frame-pointer", False)])
def test_frame_pointers_of_perf_are_checked_too(tmp_path, flags, is_marked):
    data = perf_record(tmp_path / "perf.data", "fp", build(tmp_path, "hidden.c", flags),
                       "large_frame")
    assert share(stacks_in("leaf", data), lambda frames: is_marked == bool(
        {"[truncated]", "[missing callers]"} & set(frames))) > 0.95


def test_a_depth_limit_is_not_blamed_on_the_copy(hidden, tmp_path):
    warning = truncation(record(tmp_path / "c", "--max-depth", 2, hidden, "tail_calls"))
    assert "in hidden, at the limit" in warning["message"] and "remedy" not in warning


def names_at(program, symbol):
    address = next(line for line in run("nm", program).splitlines() if line.endswith(f" {symbol}"))
    return names_in(name_addresses(program, [int(address.split()[0], 16)]))


@pytest.mark.parametrize("compiler", ["gcc", *slow("clang")])
def test_folded_functions_have_all_their_names_and_the_called_one_first(tmp_path, compiler):
    need("ld.lld")
    program = build(tmp_path, "folded.c", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all",
                    *["-fno-ipa-icf"] * (compiler == "gcc"), compiler=compiler)
    assert names_at(program, "other_twin") == {"twin ≡ other_twin"}
    assert names_at(program, "main") == {"main"}

    capture = record(tmp_path / "c", program)
    assert {tuple(frames[-2:]) for frames, _ in folded(capture) if "≡" in frames[-1]} == {
        ("by_call", "other_twin ≡ twin"), ("by_jump", "twin ≡ other_twin")}
    program.unlink()
    assert "sink += i" in cli("annotate", capture, "--function", "other_twin ≡ twin").stdout


def test_code_with_lines_and_no_symbol_keeps_its_lines(tmp_path):
    need("as", "ld")
    (tmp_path / "bare.s").write_text('.file 1 "Work.hs"\n.text\n.loc 1 7\nret\n')
    run("as", "-g", "bare.s", "-o", "bare.o", cwd=tmp_path)
    run("ld", "-shared", "bare.o", "-o", "bare", cwd=tmp_path)
    [frame] = name_addresses(tmp_path / "bare", [instructions(tmp_path / "bare", ".text")[0][0]])
    assert [(place["name"], place["line"]) for place in frame["chain"]] == [("[Work.hs]", 7)]
