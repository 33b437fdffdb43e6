import pytest

from support.sysprof import library_flags


@pytest.fixture(scope="session")
def marker(workload):
    return workload("marker.c", *library_flags())
