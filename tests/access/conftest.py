from pathlib import Path

import pytest

from support.accounts import account, machine, pretend  # noqa: F401
from support.programs import compile_program


@pytest.fixture(scope="module")
def guarded(machine):  # noqa: F811
    return compile_program(Path(__file__).with_name("guarded.c"), machine.homes / "guarded")


@pytest.fixture(scope="module")
def strict_kernel(machine):  # noqa: F811
    """A wrapper, for root, under which the kernel refuses all perf events to ordinary users."""
    program = compile_program(Path(__file__).with_name("strict-kernel.c"), machine.homes / "strict")
    return [*pretend({"/proc/sys/kernel/perf_event_paranoid": 3}), program]
