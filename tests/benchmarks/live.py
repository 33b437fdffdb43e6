"""What one update of a live view costs, early in a recording and after an hour."""

import json
import statistics
import subprocess

from benchmarks.measuring import report
from support.programs import BUILD

TOOL = BUILD / "tests" / "benchmarks" / "live-updates"
VIEWS = {"top": "top", "first": "the first page", "table": "the table with a selected function",
         "inverted": "the inverted graph", "filtered": "a split graph with a focus and a range",
         "search": "the graph with a search", "stalls": "the graph inside stalls",
         "chart": "the time chart"}
EVENTFUL_VIEWS = {"first": "the first page", "inside": "the graph inside a mark",
                  "marks": "the marks", "memory": "the heap", "latency": "the latencies",
                  "chart": "the time chart"}
PROGRAMS = {"steady": VIEWS, "wandering": VIEWS, "eventful": EVENTFUL_VIEWS}


def main(folder):
    for program, views in PROGRAMS.items():
        for view, name in views.items():
            said = subprocess.check_output([TOOL, folder / "live", program, view])
            early, late = json.loads(said)
            before, after = (1000 * statistics.median(update["seconds"] for update in updates[1:])
                             for updates in (early, late))
            report(f"an update of {name} after an hour of the {program} program, against a minute",
                   after / before, f"{after:.1f} ms of CPU time against {before:.1f} ms; "
                   f"{late[0]['stacks']:,} stacks against {early[0]['stacks']:,}; "
                   f"adding up the whole hour at once takes {late[0]['seconds']:.1f} s", at_most=3)
