"""Two recordings of templates.cpp: as it is, and with its vector replaced by a set."""

from types import SimpleNamespace

import pytest

from support.programs import WORKLOADS, compile_program, record

SEARCH = "std::find(hosts.begin(), hosts.end(), match[1].str()) == hosts.end()"


@pytest.fixture(scope="session")
def search_runs(workload, tmp_path_factory):
    """`before` and `after` are the captures, and `line` is where the linear search is."""
    folder = tmp_path_factory.mktemp("search")
    text = (WORKLOADS / "templates.cpp").read_text()
    fixed = (text.replace("<map>", "<map>\n#include <set>")
             .replace("std::vector<std::string> hosts", "std::set<std::string> hosts")
             .replace(SEARCH, "!hosts.count(match[1])").replace("hosts.push_back", "hosts.insert"))
    (folder / "templates.cpp").write_text(fixed)
    programs = (workload("templates.cpp"),
                compile_program(folder / "templates.cpp", folder / "templates"))
    before, after = (record(folder / f"{name}.opflame", program, 100000)
                     for name, program in zip(("before", "after"), programs))
    return SimpleNamespace(before=before, after=after,
                           line=text[:text.index(SEARCH)].count("\n") + 1)
