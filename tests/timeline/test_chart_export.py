"""The time chart as SVG."""

from xml.etree import ElementTree

import pytest

from support.profiles import write_stacks
from support.programs import cli
from support.stories import write_story

SVG = "{http://www.w3.org/2000/svg}"
LEFT, WIDTH = 12, 1176


def boxes_of(*arguments):
    """By the first line of its tooltip, each box's edges as shares of the width, and its top."""
    root = ElementTree.fromstring(cli("export", *arguments, "--format", "time-chart").stdout)
    boxes = {}
    for group in root.iter(SVG + "g"):
        x, y, width = (float(group.find(SVG + "rect").get(key)) for key in ("x", "y", "width"))
        name = group.find(SVG + "title").text.splitlines()[0]
        boxes[name] = (x - LEFT) / WIDTH, (x + width - LEFT) / WIDTH, y
    return boxes, "".join(root.itertext())


def test_calls_waits_and_spans_are_in_their_places(tmp_path):
    boxes, text = boxes_of(write_story(tmp_path))
    for name, edges in {"main": (0, 1), "load": (0, 0.5), "parse": (0, 0.3), "read": (0.3, 0.5),
                        "[sleeping]": (0.3, 0.5), "paint": (0.5, 1), "<b>&odd": (0.9, 1),
                        "Stall in parse": (0.1, 0.2), "Stall in read": (0.3, 0.5),
                        "Frame": (0.6, 0.61), "Late frame": (0.7, 0.75),
                        "layout <i>": (0.7, 0.74)}.items():
        assert boxes[name][:2] == pytest.approx(edges, abs=0.002), name
    downward = ["Stall in read", "Frame", "layout <i>",
                "main", "load", "read", "[sleeping]", "work"]
    assert all(boxes[a][2] < boxes[b][2] for a, b in zip(downward, downward[1:]))
    assert "Drawn from 900 samples" in text and "About 300 ms, from 300 samples" in text


def test_filters_choose_the_time_and_the_threads(tmp_path):
    boxes, _ = boxes_of(write_story(tmp_path), "--time", "0.8-1.0", "--tid", "101")
    assert set(boxes) == {"work", "<b>&odd"}
    assert boxes["work"][:2] == pytest.approx((0.5, 1), abs=0.002)


def test_a_profile_without_times_is_refused(tmp_path):
    output = tmp_path / "out.svg"
    result = cli("export", write_stacks(tmp_path), "--format", "time-chart", "-o", output, status=1)
    assert "needs samples with times" in result.stderr and not output.exists()
