import functools
import itertools
from pathlib import Path

import pytest

from support.emulated import ON_ONE_CPU, Machine, compile_program
from support.programs import WORKLOADS


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    """One start of the emulated machine, without systemd, for all tests that leave it as it was."""
    with Machine(tmp_path_factory.mktemp("machine")) as running:
        yield running


@pytest.fixture(scope="session")
def program(machine, tmp_path_factory):
    """program("split.c", *flags) is the path in the machine of that program of tests/workloads."""
    @functools.cache
    def build(name, *flags):
        folder = tmp_path_factory.mktemp("program")
        place = f"/home/{folder.name}"
        built = compile_program(WORKLOADS / name, folder / Path(name).stem, *flags,
                                f"-fdebug-prefix-map={WORKLOADS}={place}")
        machine.put(WORKLOADS / name, f"{place}/{name}")
        return machine.put(built, f"{place}/{built.name}")

    return build


@pytest.fixture(params=["root", "student"])
def user(request):
    """At Debian's paranoid level the student gets every event through polkit and the broker."""
    return request.param


@pytest.fixture
def record(machine, tmp_path):
    """record(*arguments, user=NAME) is the capture, copied out of the machine, and the command's
    output. Captures are read here, which is quicker."""
    numbers = itertools.count()

    def run(*arguments, user="root"):
        folder = machine.shell("mktemp -d", user=user).strip()
        output = machine.run("env", "-C", folder, *ON_ONE_CPU, "opflame-cli", "record", "-o", "c",
                             *arguments, user=user).stdout
        return machine.get(f"{folder}/c", tmp_path / f"{next(numbers)}.opflame", user), output

    return run
