import pytest

from support.emulated import Machine


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    """One start of the emulated machine, without systemd, for all tests that leave it as it was."""
    with Machine(tmp_path_factory.mktemp("machine")) as running:
        yield running
