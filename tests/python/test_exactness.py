"""Python's stacks against a reference, on a quiet machine and on an overloaded one."""

import pytest

from hardening.test_limits import IS_SANITIZED
from support.pythons import measure_exactness, measure_overload, python_of

pytestmark = [pytest.mark.real_time, pytest.mark.slow, pytest.mark.alone]


@pytest.mark.parametrize("version", ["system", "3.12", "3.13", "3.14"])
def test_stacks_are_exact_or_marked(tmp_path, version):
    found = measure_exactness(python_of(version), tmp_path, 1.5)
    assert found.n_samples > 1000
    assert found.wrong_unmarked <= 0.003
    # How many readings come in time is up to the scheduler. The benchmark holds that to its target.
    assert found.marked <= 0.1


def test_shares_hold_on_an_overloaded_machine(tmp_path):
    found = measure_overload(python_of("system"), tmp_path, 1.5)
    if IS_SANITIZED:
        pytest.skip("under a sanitizer the recorder falls behind, so most readings come too late")
    assert found.error <= 0.05
