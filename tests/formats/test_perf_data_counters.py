"""perf.data as real processors and their counters make it."""

import pytest

from formats import perf_files
from formats.perf_files import IN_KERNEL, IN_USER, IN_USER_DEFERRED, KERNEL, PerfFile
from formats.test_perf_data_layouts import KERNEL_TEXT, at, chain, root, start  # noqa: F401
from formats.views import events, stacks, warnings, write
from support.programs import cli_json


def by_rate(*bits, fields=0):
    return start(PerfFile(fields=perf_files.PERIOD | fields).event(
        "cycles", bits=[perf_files.FREQUENCY, *bits]))


@pytest.mark.parametrize("n_light, light, n_heavy, codes", [
    (500, 1, 200, set()),
    (500, 1, 20, {"few-samples"}),
    (20, 10**7, 200, {"missing-symbols", "few-samples"}),
    (100, 10**6, 200, {"missing-symbols"})])
def test_warnings_weigh_samples(tmp_path, at, root, n_light, light, n_heavy, codes):  # noqa: F811
    file = by_rate()
    for i in range(n_light):
        file.sample(KERNEL_TEXT, 1 + i, file.pack("Q", light), misc=KERNEL)
    for i in range(n_heavy):
        file.sample(at["spin"], 1000 + i, file.pack("Q", 10**6))
    found = warnings(write(tmp_path, file.as_file()), *root[:2])
    assert set(found) & {"missing-symbols", "few-samples"} == codes


@pytest.mark.parametrize("n_cut, cut_weight, is_notable", [(200, 1, False), (1, 10**8, True)])
def test_cut_stacks_are_weighed(tmp_path, at, n_cut, cut_weight, is_notable):  # noqa: F811
    file = by_rate(fields=perf_files.CALLCHAIN)
    for i, (weight, depth) in enumerate([(cut_weight, 127)] * n_cut + [(10**6, 2)] * 200):
        file.sample(at["spin"], 1 + i,
                    file.pack("Q", weight) + chain(file, IN_USER, *[at["spin"]] * depth))
    assert ("truncated-stacks" in warnings(write(tmp_path, file.as_file()))) == is_notable


@pytest.mark.parametrize("n_light", [0, 2000])
def test_samples_of_no_weight_make_no_change_real(tmp_path, at, root, n_light):  # noqa: F811
    def profile(n_heavy):
        file = by_rate()
        for i, weight in enumerate([1] * n_light + [10**6] * n_heavy):
            file.sample(at["spin"], 1 + i, file.pack("Q", weight))
        return write(tmp_path, file.as_file(), str(n_heavy))

    for before, after, is_noise in (3, 9, True), (300, 900, False):
        row, = cli_json("diff", profile(before), profile(after), *root)["rows"]
        assert row["self_noise"] == is_noise


@pytest.mark.parametrize("kernel_part", [[], [IN_KERNEL, KERNEL_TEXT]])
def test_skid_into_the_kernel_goes_to_user_code(tmp_path, at, root, kernel_part):  # noqa: F811
    file = by_rate(perf_files.EXCLUDE_KERNEL, fields=perf_files.CALLCHAIN)
    user_part = [IN_USER, at["spin"], at["half"]]
    file.sample(at["spin"], 1, file.pack("Q", 5) + chain(file, *user_part))
    file.sample(KERNEL_TEXT, 2, file.pack("Q", 2) + chain(file, *kernel_part, *user_part),
                misc=KERNEL)
    (stack, weight), = stacks(write(tmp_path, file.as_file()), *root).items()
    assert stack.endswith("spin") and weight == 7


@pytest.mark.parametrize("bits, ends_in_spin", [([perf_files.EXCLUDE_KERNEL], True), ([], False)])
def test_skid_is_undone_from_registers(tmp_path, at, root, bits, ends_in_spin):  # noqa: F811
    file = start(PerfFile(fields=perf_files.REGISTERS | perf_files.STACK))
    file.event("cycles", registers=0b111 << 6, bits=bits)
    file.sample(KERNEL_TEXT, 1, file.pack("7Q", 2, 0, 0x7ff000, at["spin"], 8, 0, 8), misc=KERNEL)
    stack, = stacks(write(tmp_path, file.as_file()), *root)
    assert "spin" in stack and stack.endswith("spin") == ends_in_spin


@pytest.mark.parametrize("mode", ["as_file", "as_pipe"])
@pytest.mark.parametrize("names, expected", [
    (["cpu_atom/cycles/P", "cpu_core/cycles/P"], {"cycles:P": 3}),
    (["cpu_core/cycles:ppp/", "cpu_atom/cycles:ppp/", "cpu_lowpower/cycles:ppp/"],
     {"cycles:ppp": 7}),
    (["armv8_cortex_a55/cycles/", "armv8_cortex_a76/cycles/", "armv8_cortex_a55/branches/"],
     {"cycles": 3, "armv8_cortex_a55/branches/": 4}),
    (["cpu_core/cycles/", "cpu_core/cycles/", "cpu_atom/cycles/", "cpu_atom/cycles/"],
     {"cycles": 5, "cycles #2": 10}),
    (["cpu_core/mem-loads,ldlat=30/P", "cpu_atom/mem-loads,ldlat=30/P"],
     {"mem-loads/ldlat=30/P": 3}),
    (["cpu_core/event=0x24/", "cpu_atom/event=0x24/"],
     {"cpu_core/event=0x24/": 1, "cpu_atom/event=0x24/": 2}),
    (["imc_0/reads/", "imc_1/reads/"], {"imc_0/reads/": 1, "imc_1/reads/": 2})])
def test_types_of_core_share_an_event(tmp_path, mode, names, expected):
    file = PerfFile()
    for i, name in enumerate(names):
        file.event(name)
        for _ in range(2**i):
            file.sample(0x1000, 1, event=i + 1)
    found = events(write(tmp_path, getattr(file, mode)()))
    assert {name: event["samples"] for name, event in found.items()} == expected


@pytest.mark.parametrize("order, compression", [("<", None), (">", perf_files.COMPRESSED2)])
def test_deferred_chains_join_their_samples(tmp_path, at, root, order, compression):  # noqa: F811
    """The same recording, with its user frames in place and deferred. One never arrives."""
    user_frames = {11: [at["spin"], at["half"]], 12: [at["spin"], at["third"]], 13: []}
    results = []
    for is_deferred in False, True:
        file = start(PerfFile(order, fields=perf_files.CALLCHAIN).event("cycles"))
        for time, cookie in enumerate([11, 12, 11, 13], 1):
            user = [IN_USER_DEFERRED, cookie] if is_deferred else [IN_USER, *user_frames[cookie]]
            file.sample(KERNEL_TEXT, time, chain(file, IN_KERNEL, KERNEL_TEXT, *user), misc=KERNEL)
            file.add(perf_files.ROUND)
        for cookie in (12, 11) if is_deferred else ():
            file.add(perf_files.DEFERRED_CHAIN,
                     file.pack("Q", cookie) + chain(file, *user_frames[cookie]), time=50)
        if compression:
            file.compress(compression, chunk=99)
        results.append(stacks(write(tmp_path, file.as_file()), *root))
    assert results[0] == results[1] and sorted(results[1].values()) == [1000, 1000, 2000]
