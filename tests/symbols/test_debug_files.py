"""Debug information that lies apart from its binary, and files that change or cannot be seen."""

import http.server
import os
import shutil
import subprocess
import threading

import pytest

from support.names import (CHAIN, CHAIN_OF_SYMBOLS, TOOLS, build, build_id, from_main, hottest,
                           instructions, list_frames, name_addresses, names_in, record_stacks, run)
from support.programs import cli, cli_json, need


def split_off(program, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug)
    run("strip", program)
    return debug


def chain_of(tmp_path, *command):
    return from_main(hottest(record_stacks(tmp_path, *command)))


def has_no_names(frames):
    return frames[-1].startswith("chain+0x")


def test_by_build_id(tmp_path):
    program = build(tmp_path, "chain.c")
    digits = build_id(program)
    split_off(program, tmp_path / "store" / ".build-id" / digits[:2] / f"{digits[2:]}.debug")
    assert chain_of(tmp_path, "--debug-dir", tmp_path / "store", program) == CHAIN


@pytest.mark.parametrize("place, flags", [("x.dbg", []), (".debug/x.dbg", []),
                                          ("x.dbg", ["-Wl,--build-id=none"]),
                                          ("x.dbg", ["-fno-asynchronous-unwind-tables"])])
def test_by_debuglink(tmp_path, place, flags):
    program = build(tmp_path, "chain.c", *flags)
    run("objcopy", f"--add-gnu-debuglink={split_off(program, tmp_path / place)}", program)
    assert chain_of(tmp_path, program) == CHAIN


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
@pytest.mark.parametrize("impostor", ["another build", "a FIFO"])
def test_nothing_else_is_taken_for_the_debug_file(tmp_path, flags, impostor):
    program = build(tmp_path, "chain.c", *flags)
    debug = split_off(program, tmp_path / "chain.debug")
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    debug.unlink()
    if impostor == "a FIFO":
        os.mkfifo(debug)
    else:
        split_off(build(tmp_path / "other", "chain.c", "-Dleaf=other", *flags), debug)
    assert has_no_names(hottest(record_stacks(tmp_path, program)))


# llvm-dwp 14 cannot pack gcc's DWARF 5.
@pytest.mark.parametrize("compiler, version, kept", [
    ("gcc", "-gdwarf-4", "in place"), ("gcc", "-gdwarf-5", "in place"),
    ("clang", "-gdwarf-4", "in place"), ("clang", "-gdwarf-5", "beside the moved program"),
    ("gcc", "-gdwarf-4", "in a package"), ("clang", "-gdwarf-5", "in a package")])
def test_split_dwarf(tmp_path, compiler, version, kept):
    home = tmp_path / "build"
    build(home, "chain.c", "-c", "-gsplit-dwarf", version, compiler=compiler).rename(home / "o")
    (home / "first.c").write_text("int first(int x) { return x + 1; }\n")
    run(compiler, "-O2", "-gsplit-dwarf", version, "-c", "first.c", cwd=home)
    run(compiler, "first.o", "o", "-o", "chain", cwd=home)
    if kept == "in a package":
        run("llvm-dwp", "first.dwo", "chain.dwo", "-o", "chain.dwp", cwd=home)
        (home / "chain.dwo").unlink()
    if kept != "in place":
        home = home.rename(tmp_path / "moved")
    assert chain_of(tmp_path, home / "chain") == CHAIN


def test_a_missing_dwo_file_leaves_symbols_and_lines(tmp_path):
    program = build(tmp_path, "chain.c", "-gsplit-dwarf")
    dwo, = tmp_path.glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)
    assert chain_of(tmp_path, program) == CHAIN_OF_SYMBOLS
    own = [f for f in list_frames(tmp_path / "run.opflame") if f["chain"][0]["name"] == "leaf"]
    assert dwo.name in own[0]["problem"] and own[0]["chain"][0]["line"] > 0


@pytest.mark.parametrize("lost", [False, True])
def test_dwz(tmp_path, lost):
    program = build(tmp_path, "chain.c")
    twin = shutil.copy(program, tmp_path / "twin")
    run("dwz", "-m", tmp_path / "shared.debug", "--relative", program, twin)
    if lost:
        (tmp_path / "shared.debug").unlink()
    assert chain_of(tmp_path, program) == (CHAIN_OF_SYMBOLS if lost else CHAIN)


def test_mini_debug_info(tmp_path):
    program = build(tmp_path, "chain.c")
    mini = split_off(program, tmp_path / "mini")
    run("strip", "--strip-debug", mini)
    run("xz", mini)
    run("objcopy", f"--add-section=.gnu_debugdata={mini}.xz", program)
    assert chain_of(tmp_path, program) == CHAIN_OF_SYMBOLS


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
@pytest.mark.parametrize("flags", [[], ["-m32"]])
def test_compressed_sections(tmp_path, method, flags):
    program = build(tmp_path, "chain.c", *flags)
    size = program.stat().st_size
    run("objcopy", f"--compress-debug-sections={method}", program)
    assert program.stat().st_size < size
    assert chain_of(tmp_path, program) == CHAIN


@pytest.mark.parametrize("compiler, version", [("gcc", "-gdwarf-4"), ("clang", "-gdwarf-5")])
def test_every_way_of_storing_several_units_gives_the_same_lines(tmp_path, compiler, version):
    def link(folder, *flags):
        folder.mkdir()
        for name in ("first", "second", "third"):
            (folder / f"{name}.c").write_text(
                f"static int in_{name}(volatile int *x)\n{{\n  return *x ? *x * 3 : *x / 7;\n}}\n"
                f"int {name}(int *x)\n{{\n  return in_{name}(x) + in_{name}(x + 1);\n}}\n")
            run(compiler, "-O2", "-g", version, *flags, "-c", f"{name}.c", cwd=folder)
        run(compiler, "-shared", "first.o", "second.o", "third.o", "-o", "lib", cwd=folder)
        return folder / "lib"

    def places(binary):
        frames = name_addresses(binary, [address for address, _ in instructions(binary, ".text")])
        return [[(place["name"], place["line"]) for place in frame["chain"]] for frame in frames]

    plain, split = link(tmp_path / "plain"), link(tmp_path / "split", "-gsplit-dwarf")
    expected = places(plain)
    assert [("in_third", 3), ("third", 7)] in map(sorted, expected)
    run("objcopy", "--compress-debug-sections", plain)
    assert places(plain) == expected
    assert places(split) == expected
    objects = list(split.parent.glob("*.dwo"))
    run("llvm-dwp", *objects, "-o", f"{split}.dwp")
    for path in objects:
        path.unlink()
    assert places(split) == expected


@pytest.mark.real_time
@pytest.mark.parametrize("change", ["rm chain", "mv other/chain chain"])
def test_a_program_that_changes_while_it_runs_keeps_its_names(tmp_path, change):
    build(tmp_path, "chain.c")
    build(tmp_path / "other", "chain.c", "-Dleaf=other")
    script = f"./chain 60 & until grep -qs '/chain$' /proc/$!/maps; do :; done; sleep 0.1; {change}"
    stacks = record_stacks(tmp_path, "sh", "-c", script + "; wait", cwd=tmp_path)
    assert from_main(hottest(stacks)) == CHAIN


@pytest.mark.real_time
def test_two_builds_of_one_path_keep_their_own_names(tmp_path):
    build(tmp_path, "chain.c")
    build(tmp_path / "other", "chain.c", "-Dleaf=other", "-O1")
    stacks = record_stacks(tmp_path, "sh", "-c", "./chain; cp other/chain chain; ./chain",
                           cwd=tmp_path)
    assert {frames[-2] for frames, _ in stacks if frames[-1] == "stir"} == {"leaf", "other"}


@pytest.mark.real_time
def test_libraries_that_take_turns_at_one_address(tmp_path):
    libraries = [build(tmp_path / name, "chain.c", "-shared", "-fPIC", f"-Dleaf={name}")
                 for name in ("first", "other")]
    stacks = record_stacks(tmp_path, build(tmp_path, "plugins.c"), *libraries, libraries[0])
    found = {tuple(from_main(frames)): weight for frames, weight in stacks if frames[-1] == "stir"}
    first, other = (("main", "main", "outer", "middle", name, "stir")
                    for name in ("first", "other"))
    assert found.keys() == {first, other}
    assert 1.3 < found[first] / found[other] < 3


@pytest.mark.real_time
def test_a_program_whose_files_only_its_mount_namespace_has(tmp_path):
    need("unshare")
    enter = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run([*enter, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not make namespaces")
    inside = tmp_path / "app"
    program = build(inside, "chain.c", "-gsplit-dwarf")
    run("objcopy", f"--add-gnu-debuglink={split_off(program, inside / 'x.dbg')}", program)
    hidden = inside.rename(tmp_path / "hidden")
    build(inside, "chain.c", "-Dleaf=decoy")
    (inside / "chain.c").write_text("decoy\n")

    script = f"mount --bind {hidden} {inside} && exec {program} 60"
    assert chain_of(tmp_path, *enter, "sh", "-c", script) == CHAIN
    assert "/* HOT */" in cli("annotate", tmp_path / "run.opflame").stdout


@pytest.fixture
def stripped(tmp_path):
    """A capture of a stripped program, which is gone, and the debug file that it lacked."""
    program = build(tmp_path, "chain.c")
    debug = split_off(program, tmp_path / "elsewhere" / "debug")
    assert has_no_names(hottest(record_stacks(tmp_path, program)))
    program.unlink()
    return tmp_path / "run.opflame", debug


def test_a_supplied_file_names_a_capture_again_unless_it_is_of_another_build(tmp_path, stripped):
    capture, debug = stripped
    assert set(CHAIN) <= names_in(list_frames("--again", capture, debug))
    other = build(tmp_path / "other", "chain.c", "-O1")
    refusal = cli("--again", capture, other, program=[TOOLS / "list-frames"], status=1)
    assert "is not the build that was recorded" in refusal.stderr


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A debuginfod server on loopback. It serves `files`, by build id, and notes its `requests`."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            file = self.server.files.get(self.path.split("/")[2])
            self.send_response(200 if file else 404)
            self.end_headers()
            self.wfile.write(file.read_bytes() if file else b"")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.files, made.requests = {}, []
        threading.Thread(target=made.serve_forever, args=[0.05]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{made.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("HOME", str(tmp_path))
        yield made
        made.shutdown()


def test_debuginfod_is_asked_only_on_request_and_its_files_are_kept(tmp_path, server):
    program = build(tmp_path, "chain.c")
    store = tmp_path / "store"
    debug = split_off(program, store / "debug")
    run("dwz", "-m", store / "shared", "-M", "/nowhere", debug, shutil.copy(debug, store / "twin"))
    server.files = {build_id(file): file for file in (debug, store / "shared")}

    assert has_no_names(hottest(record_stacks(tmp_path, program)))
    cli_json("report", tmp_path / "run.opflame")
    assert server.requests == []
    assert set(CHAIN) <= names_in(list_frames("--fetch", tmp_path / "run.opflame"))
    assert chain_of(tmp_path, program) == CHAIN
    assert len(server.requests) == 2


@pytest.mark.parametrize("answer, message", [(None, "No debuginfod server has the build"),
                                             ("other", "is not the build that was recorded")])
def test_debuginfod_without_the_build(tmp_path, server, stripped, answer, message):
    capture, debug = stripped
    if answer:
        server.files[build_id(debug)] = build(tmp_path / answer, "chain.c", "-O1")
    assert message in cli("--fetch", capture, program=[TOOLS / "list-frames"], status=1).stderr
