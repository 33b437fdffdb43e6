"""Work that keeps the watcher and the relay busy beside the main thread, for the sanitizers."""

import pytest

from support.programs import cli_json, record


@pytest.mark.parametrize("name, arguments", [
    ("swarm.c", [300, 0, 400]),
    ("elusive.c", ["pingpong", 20000]),
    ("blocked.c", ["reuse"]),
], ids=["crowd", "switches", "locks"])
def test_the_recorders_threads_agree(tmp_path, workload, name, arguments):
    capture = record(tmp_path / "c", workload(name), *arguments)
    events = {event["name"]: event for event in cli_json("info", capture)["events"]}
    assert events["off-cpu"]["weight"] > 0 and events["cpu-clock"]["threads"] >= 2
