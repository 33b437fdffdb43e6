"""What the tests of events ask of the machine, and the machines that they make up."""

import functools
import json
import os
import tempfile
from pathlib import Path

import pytest

from support.programs import cli, cli_json


@functools.cache
def is_available(name):
    return listed(name + "*").get(name, {}).get("available", False)


def need_event(name):
    if not is_available(name):
        pytest.skip(f"this user cannot open {name} on this machine")


def listed(*pattern, **options):
    """The catalogue, by name."""
    return {event["name"]: event for event in cli_json("events", *pattern, **options)["events"]}


def need_no_counters():
    if is_available("cycles"):
        pytest.skip("this machine has hardware counters")


def stat(*arguments, **options):
    """Runs `stat` and returns its JSON, with each list of counters as a dictionary by name."""
    with tempfile.TemporaryDirectory() as folder:
        cli("stat", "--format", "json", "-o", f"{folder}/out", *arguments, **options)
        return by_name(json.loads(Path(folder, "out").read_text()))


def by_name(result):
    for scope in (result, *result.get("threads", ()), *result.get("cpus", ())):
        scope["counters"] = {counter["name"]: counter for counter in scope["counters"]}
    return result


def count(scope, name):
    return scope["counters"][name]["value"]


def made_up_units(folder, files, **variables):
    """The variables for a machine with these files in place of sysfs's monitoring units."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    return {"OPFLAME_PMU_DIR": str(folder), **variables}


@pytest.fixture
def skylake(workload, tmp_path_factory):
    """The variables for a Skylake with two counters, all of whose events count nanoseconds."""
    if os.uname().machine != "x86_64":
        pytest.skip("libpfm4 has the tables of x86 processors only on x86")
    return made_up_units(
        tmp_path_factory.mktemp("units"), {"cpu/type": 4}, LIBPFM_FORCE_PMU="skl",
        LD_PRELOAD=str(workload("two-counters.c", "-shared", "-fPIC")),
        ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
