"""The interpreters that tests and benchmarks record, and the reference for their stacks."""

import array
import bisect
import os
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest

from support.programs import BUILD, CLI, SOURCE, cli, folded, need, share

PROGRAMS = SOURCE / "tests" / "python" / "programs"
SYSTEM_PYTHON = "/usr/bin/python3"
LATE = "[read late]"
# The kernel goes by capabilities, so root without any is refused like anyone else.
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
# Giving memory back and getting it again is kernel time, which has no stacks.
KEEPING_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "100000000", "MALLOC_MMAP_THRESHOLD_": "10000000"}
RIVALS_PER_CPU = 6
Exactness = namedtuple("Exactness", "n_samples exact marked wrong_unmarked")
Overload = namedtuple("Overload", "error marked")


def from_conda(package, program):
    """A program of a package from conda-forge, which is installed into the build folder once."""
    prefix = BUILD / "conda" / package.replace("=", "-")
    if not (prefix / "bin" / program).exists():
        need("micromamba")
        done = subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                               "--override-channels", "--channel", "conda-forge", package],
                              capture_output=True, text=True)
        if done.returncode != 0:
            shutil.rmtree(prefix, ignore_errors=True)
            pytest.skip(f"{package} could not be installed: {done.stderr[-300:]}")
    return prefix / "bin" / program


def python_of(version):
    return SYSTEM_PYTHON if version == "system" else from_conda(f"python={version}", "python3")


def record_powerless(capture, *arguments, **options):
    """Records without privilege, and returns what the program printed."""
    need(*POWERLESS[:1])
    return cli("record", "-o", capture, *arguments, program=[*POWERLESS, CLI], **options).stdout


def config_of(python, name):
    code = f"import sysconfig; print(sysconfig.get_config_var({name!r}))"
    return subprocess.check_output([python, "-c", code], text=True).strip()


def headers_of(python):
    folder = config_of(python, "INCLUDEPY")
    if not Path(folder, "Python.h").exists():
        pytest.skip(f"the headers of {python} are not installed")
    return f"-I{folder}"


def build_library(python, folder, name, *sources):
    """Builds a C file of PROGRAMS as a library that `python` can load."""
    need("gcc", "pkg-config")
    glib = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0"], text=True)
    library = folder / f"{name}.so"
    subprocess.run(["gcc", "-O1", "-shared", "-fPIC", headers_of(python), f"-I{SOURCE}/engine",
                    PROGRAMS / f"{name}.c", *sources, "-o", library, *glib.split()], check=True)
    return library


def samples_of(capture):
    """Each CPU sample as its time, its weight, and its marks and Python frames from the root."""
    text = subprocess.check_output([BUILD / "tests/python/list-python-samples", capture], text=True)
    rows = (line.split("\t") for line in text.splitlines())
    return [(int(time), float(weight), frames) for time, weight, *frames in rows]


def measure_exactness(python, folder, seconds):
    """Holds each sample's names, files and lines against Python's own trace of the same run."""
    events_path, nodes_path, capture = folder / "events", folder / "nodes", folder / "traced"
    record_powerless(capture, python, PROGRAMS / "traced.py",
                     build_library(python, folder, "tracer"), events_path, nodes_path, seconds)
    events = array.array("q", events_path.read_bytes())
    times, numbers = events[::2], events[1::2]
    nodes = [line.split("\t") for line in nodes_path.read_text().splitlines()]

    def traced_stack(index):
        frames, number = [], numbers[index]
        while number >= 0:
            frames.insert(0, nodes[number][1])
            number = int(nodes[number][0])
        return frames

    n_samples = exact = marked = wrong_unmarked = 0
    for time, _, frames in samples_of(capture):
        index = bisect.bisect(times, time)
        if not 2 <= index < len(times) - 2 or frames in (["[kernel]"], ["[not sampled]"]):
            continue
        # An event comes a moment before or after the change that it tells of.
        truths = [traced_stack(near) for near in (index - 2, index - 1, index)]
        is_exact = [frame for frame in frames if frame[0] != "["][1:] in truths
        n_samples += 1
        exact += is_exact
        marked += LATE in frames
        wrong_unmarked += not is_exact and LATE not in frames
    return Exactness(n_samples, *(count / n_samples for count in (exact, marked, wrong_unmarked)))


def measure_overload(python, folder, seconds):
    """The largest error in a function's share of the CPU time, beside busy processes. Native code
    under the wrong caller is an error too."""
    need("setpriv")
    # The kernel may share the CPUs among sessions first, which would favour the recorder's.
    hog = ["setpriv", "--pdeathsig", "KILL", "sh", "-c", "while :; do :; done"]
    hogs = [subprocess.Popen(hog, start_new_session=True)
            for _ in range(RIVALS_PER_CPU * len(os.sched_getaffinity(0)))]
    try:
        printed = record_powerless(folder / "overload", python, PROGRAMS / "shares.py", seconds,
                                   env=os.environ | KEEPING_MEMORY)
    finally:
        for each in hogs:
            each.kill()
            each.wait()
    truths = dict(zip(["count", "add", "squeeze"], map(float, printed.split())))
    stacks = [stack for stack in folded(folder / "overload") if {*truths, "nap"} & set(stack[0])]
    errors = [share(stacks, lambda frames: name in frames) - truth
              for name, truth in truths.items()]
    errors.append(share(stacks, lambda frames: "squeeze" not in frames and "deflate" in frames))
    return Overload(max(map(abs, errors)), share(stacks, lambda frames: LATE in frames))
