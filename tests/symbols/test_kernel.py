"""Kernel names from kallsyms and from a vmlinux, here a small program linked like one."""

import pytest

from formats.perf_files import CALLCHAIN, KERNEL, PerfFile
from support.names import (TOOLS, build, build_id, instructions, line_marked_hot, list_frames,
                           name_addresses, names_in)
from support.programs import cli, cli_json, folded, warning_codes

LINKED = 0xffffffff81000000
SHIFT = 0x1e00000
MODULE = 0xffffffffc0123000
IN_KERNEL = 2**64 - 128


def build_kernel(folder, *flags):
    return build(folder, "chain.c", "-nostdlib", "-static", "-fno-pie", "-mcmodel=kernel",
                 "-Wl,--defsym=strtol=main,--defsym=_text=main,-emain",
                 f"-Wl,-Ttext={LINKED:#x}", *flags)


@pytest.fixture
def recording(tmp_path):
    """A perf.data of a moved kernel, its vmlinux and its kallsyms."""
    vmlinux = build_kernel(tmp_path)
    code = instructions(vmlinux, ".text")
    starts = {label.replace("_text", "main").replace("strtol", "main"): address + SHIFT
              for address, label in reversed(code)}
    hot = next(int(frame["address"], 16) for frame in name_addresses(vmlinux, dict(code))
               if frame["chain"][0]["line"] == line_marked_hot(tmp_path / "chain.c"))
    (tmp_path / "kallsyms").write_text(
        f"{MODULE:x} t probe.cold\t[snd_pcm]\r\n{starts['main']:x} T _text\r\n"
        + "".join(f"{address:x} T {name}\r\n" for name, address in starts.items()))

    data = PerfFile(fields=CALLCHAIN).event("cycles")
    data.mmap("[kernel.kallsyms]_text", LINKED + SHIFT, 0x100000, starts["main"], KERNEL)
    data.build_id("[kernel.kallsyms]", build_id(vmlinux), KERNEL)
    for time, ip in enumerate([hot + SHIFT, MODULE + 4]):
        data.sample(ip, time, data.pack("4Q", 3, IN_KERNEL, ip, starts["main"] + 2), misc=KERNEL)
    (tmp_path / "perf.data").write_bytes(data.as_file())
    return tmp_path / "perf.data", vmlinux, tmp_path / "kallsyms"


def stacks(*arguments):
    return sorted(frames[1:] for frames, _ in folded(*arguments))


def test_kallsyms_names_the_kernel_and_its_modules(recording):
    data, _, kallsyms = recording
    assert stacks(data, "--kallsyms", kallsyms) == [["main", "leaf"], ["main", "probe"]]
    rows = cli_json("report", data, "--kallsyms", kallsyms, "--by", "module")["rows"]
    assert {row["name"] for row in rows} == {"[kernel]", "[snd_pcm]"}


def test_a_vmlinux_adds_inlined_functions_wherever_it_was_loaded(recording):
    data, vmlinux, kallsyms = recording
    assert stacks(data, "--vmlinux", vmlinux) == [["main", "[kernel]"], ["main", "leaf", "stir"]]
    assert stacks(data, "--vmlinux", vmlinux, "--kallsyms", kallsyms)[1] == ["main", "probe"]


def test_a_vmlinux_lends_nothing_to_a_loadable_module(tmp_path):
    vmlinux = build_kernel(tmp_path)
    data = PerfFile().event("cycles")
    data.mmap("/lib/modules/snd-pcm.ko", LINKED, 0x1000, 0, KERNEL)
    data.sample(LINKED + 2, 1, misc=KERNEL)
    (tmp_path / "perf.data").write_bytes(data.as_file())
    assert stacks(tmp_path / "perf.data", "--vmlinux", vmlinux) == [["[snd_pcm]"]]


def test_hidden_addresses_and_another_build_give_no_names(tmp_path, recording):
    data, _, kallsyms = recording
    kallsyms.write_text("0000000000000000 T _text\n0000000000000000 T leaf\n")
    other = build_kernel(tmp_path / "other", "-O1")
    cli("export", data, "--vmlinux", other, "--kallsyms", kallsyms, "--format", "opflame",
        "-o", tmp_path / "run.opflame")
    assert names_in(list_frames(tmp_path / "run.opflame")) == {"[kernel]"}
    assert "bad-symbols" in warning_codes(tmp_path / "run.opflame")


def test_a_capture_is_named_again_from_either_file(tmp_path, recording):
    data, vmlinux, kallsyms = recording
    bare, named = tmp_path / "bare.opflame", tmp_path / "named.opflame"
    cli("export", data, "--with-arguments", "-o", bare)
    cli("export", data, "--with-arguments", "--kallsyms", kallsyms, "-o", named)

    assert names_in(list_frames("--again", bare, kallsyms)) == {"main", "leaf", "probe"}
    assert names_in(list_frames("--again", named, vmlinux)) == {"main", "leaf", "stir", "probe"}
    refusal = cli("--again", bare, vmlinux, program=[TOOLS / "list-frames"], status=1)
    assert "where the kernel was loaded" in refusal.stderr


def test_a_copy_for_sharing_keeps_its_names_and_cannot_get_others(tmp_path, recording):
    data, vmlinux, kallsyms = recording
    copy = tmp_path / "copy.opflame"
    cli("export", data, "--vmlinux", vmlinux, "-o", copy)
    assert stacks(copy) == stacks(data, "--vmlinux", vmlinux)
    for names in (vmlinux, kallsyms):
        refusal = cli("--again", copy, names, program=[TOOLS / "list-frames"], status=1)
        assert "as copies for sharing do" in refusal.stderr
