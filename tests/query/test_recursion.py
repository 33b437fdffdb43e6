"""A profile whose stacks are so many that they are shortened."""

from collections import Counter

import pytest

from support.profiles import write_random_recursion
from support.programs import cli, cli_json


@pytest.fixture(scope="module")
def recursion(tmp_path_factory):
    """Its path, and the weight of each stack."""
    path = write_random_recursion(tmp_path_factory.mktemp("recursion"))
    return path, weights_in(path)


def weights_in(path):
    weights = Counter()
    for line in path.read_text().splitlines():
        stack, weight = line.split()
        weights[stack] += int(weight)
    return weights


def test_the_report_counts_every_call(recursion):
    path, weights = recursion
    rows = {row["name"]: row for row in cli_json("report", path, "--callers")["rows"]}
    for name in ("a", "b"):
        assert rows[name]["self"] == sum(w for stack, w in weights.items() if stack[-1] == name)
    assert {call["name"]: call["weight"] for call in rows["a"]["callers"]} == {
        caller: sum(w for stack, w in weights.items() if f";{caller};a" in stack)
        for caller in ("solve", "a", "b")}


@pytest.mark.parametrize("options", [[], ["--with-arguments"]])
def test_a_merged_copy_has_the_whole_stacks(recursion, tmp_path, options):
    path, weights = recursion
    cli("merge", path, *options, "-o", tmp_path / "copy.opflame")
    cli("export", tmp_path / "copy.opflame", "-o", tmp_path / "copy.folded")
    assert weights_in(tmp_path / "copy.folded") == weights
