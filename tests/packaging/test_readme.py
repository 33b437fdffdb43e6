"""The README's two commands, in a root that has nothing but apt and a copy of the source."""

import re
import subprocess

import pytest

from support.programs import SOURCE, VERSION
from support.roots import Root
from support.window import Window

RUN, TEST = "build-aux/run", "build-aux/test"


@pytest.fixture(scope="module")
def built(base, add_layer, exchange):
    """Above `base`, what the first command has installed and built."""
    assert re.findall(r"^(build-aux/\w+) +#", (SOURCE / "README.md").read_text(), re.M) == [
        RUN, TEST]
    subprocess.run(["git", "-C", exchange / "opflame.git", "archive", "--prefix=opflame/",
                    "-o", exchange / "opflame.tar", "HEAD"], check=True)
    return add_layer(base, "readme", f"""
        rm -rf /srv/opflame
        tar -x -f {exchange}/opflame.tar -C /srv
        cd /srv/opflame
        {RUN} --version""")


def test_the_compiler_does_not_warn(built, store):
    log = (store / "readme.log").read_text()
    assert VERSION in log.splitlines()[-1]
    assert not re.findall(r"^\S+\.[ch]:.* warning: .*", log, re.M)


def test_the_first_command_opens_the_window(built, desktop):
    with Root(built, [desktop.bus_folder]) as root:
        home = root.home("root")
        with root.inside():
            window = Window(desktop, home, program=f"/srv/opflame/{RUN}",
                            wrapper=root.wrapper("root", home),
                            env={"OPFLAME_BUILD": "", "OPFLAME_WERROR": ""})
        try:
            window.press("Try the Demo")
            window.find(re.compile(r"under find_word, words\.c:\d+"), "push button")
            window.quit()
        finally:
            window.kill()


def test_the_second_command_passes(built, add_layer, store):
    add_layer(built, "readme-tested", f"cd /srv/opflame; {TEST} -q --tb=short")
    log = (store / "readme-tested.log").read_text()
    assert "Going on without it" not in log
    passed, skipped = re.match(r"(\d+) passed(?:, (\d+) skipped)?", log.splitlines()[-1]).groups(0)
    assert int(passed) > 20 * int(skipped), log
