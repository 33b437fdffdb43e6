from pathlib import Path

import pytest

from support.programs import CLI, compile_program


@pytest.fixture(scope="session")
def without_events(tmp_path_factory):
    """opflame-cli, on a system that refuses all perf events."""
    wrapper = tmp_path_factory.mktemp("no-events") / "no-events"
    return [compile_program(Path(__file__).with_name("no-events.c"), wrapper), CLI]


@pytest.fixture(params=["with-events", "without-events"])
def either_cli(request, without_events):
    return [CLI] if request.param == "with-events" else without_events
