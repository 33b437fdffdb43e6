"""What one update of a live view costs, early in a recording and after an hour."""

import json
import statistics
import subprocess

from benchmarks.measuring import report
from support.programs import BUILD

TOOL = BUILD / "tests" / "benchmarks" / "live-updates"


def main(folder):
    for program in ("steady", "wandering"):
        early, late = json.loads(subprocess.check_output([TOOL, folder / "live", program]))
        for view in ("top", "window"):
            before, after = (1000 * statistics.median(update[view] for update in updates[1:])
                             for updates in (early, late))
            report(f"an update of {view} after an hour of a {program} program, against a minute",
                   after / before, f"{after:.1f} ms of CPU time against {before:.1f} ms; "
                   f"{late[0]['stacks']:,} stacks against {early[0]['stacks']:,}; "
                   f"adding up the whole hour at once takes {late[0][view]:.1f} s", at_most=3)
