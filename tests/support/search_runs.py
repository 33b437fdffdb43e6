"""Two recordings of templates.cpp: as it is, and with its vector replaced by a set."""

from types import SimpleNamespace

import pytest

from support.programs import WORKLOADS, compile_program, record
from support.side_by_side import shared_folder

SEARCH = "std::find(hosts.begin(), hosts.end(), match[1].str()) == hosts.end()"


def record_search(folder, name, source):
    (folder / name).mkdir(exist_ok=True)
    (folder / name / "templates.cpp").write_text(source)
    program = compile_program(folder / name / "templates.cpp", folder / name / "templates")
    record(folder / "unfinished.opflame", program, 100000).rename(folder / f"{name}.opflame")


@pytest.fixture(scope="session")
def search_runs(tmp_path_factory):
    """`before` and `after` are the captures, and `line` is where the linear search is."""
    # Twice the hosts, so that the search leads by far on a processor that compares quickly too.
    text = (WORKLOADS / "templates.cpp").read_text().replace("% 5003", "% 10007")
    fixed = (text.replace("<map>", "<map>\n#include <set>")
             .replace("std::vector<std::string> hosts", "std::set<std::string> hosts")
             .replace(SEARCH, "!hosts.count(match[1])").replace("hosts.push_back", "hosts.insert"))
    with shared_folder(tmp_path_factory, "search") as folder:
        for name, source in (("before", text), ("after", fixed)):
            if not (folder / f"{name}.opflame").exists():
                record_search(folder, name, source)
    return SimpleNamespace(before=folder / "before.opflame", after=folder / "after.opflame",
                           line=text[:text.index(SEARCH)].count("\n") + 1)
