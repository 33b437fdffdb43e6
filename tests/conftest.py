import functools
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.languages import LOCALES, locale_variables  # noqa: E402
from support.programs import WORKLOADS, compile_program  # noqa: E402
from support.search_runs import search_runs  # noqa: E402, F401
from support.side_by_side import pytest_runtest_protocol  # noqa: E402, F401


@pytest.fixture(scope="session", autouse=True)
def private_settings(tmp_path_factory):
    """Keeps the tests away from the user's settings, runs, language and debuginfod servers."""
    home = tmp_path_factory.mktemp("xdg")
    for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
        os.environ[f"XDG_{kind}_HOME"] = str(home / kind.lower())
    os.environ.update(LC_ALL="C.UTF-8", LANGUAGE="", DEBUGINFOD_URLS="", G_DEBUG="fatal-criticals")


@pytest.fixture(scope="session")
def workload():
    """workload("split.c", *flags) is that program of tests/workloads, built once for any user."""
    folder = Path(tempfile.mkdtemp(prefix="opflame-workloads-"))
    folder.chmod(0o755)

    @functools.cache
    def build(name, *flags, compiler=None):
        own = folder / str(len(list(folder.iterdir())))
        own.mkdir()
        source = shutil.copy(WORKLOADS / name, own)
        return compile_program(source, own / Path(name).stem, *flags, compiler=compiler)

    yield build
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def speaking(tmp_path_factory):
    """speaking("fr") is the variables that make a program speak French, and count as in France."""
    folder = tmp_path_factory.mktemp("locales")
    return lambda language: locale_variables(folder, LOCALES[language])
