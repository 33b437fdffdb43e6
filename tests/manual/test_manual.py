"""Holds the man pages and the completion against the programs' own help."""

import os
import re
import shlex
import subprocess
import types
from pathlib import Path

import pytest

from support.accounts import Terminal
from support.desktop import wait_for
from support.programs import BUILD, CLI, SOURCE, WINDOW, cli, need

DATA = SOURCE / "data"
LIBRARY = Path("/usr/share/bash-completion/bash_completion")


def subcommands():
    return re.findall(r"^  ([a-z]+) ", cli("--help").stdout, re.MULTILINE)


def options_in_help(text):
    lines = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", text, re.MULTILINE)
    return {name for line in lines for name in line} - {"", "-h", "--help"}


def options_in_manual(text):
    tags = " ".join(re.findall(r"^\.TP\n(.*)", text, re.MULTILINE))
    return set(re.findall(r"\\fB(-[\w-]+)", tags)) - {"-h", "--help"}


def page_path(name):
    built = BUILD / "data" / "man" / name
    return built if built.exists() else DATA / "man" / name


def read_page(name):
    return page_path(name).read_text().replace("\\-", "-")


def test_each_subcommand_is_described_with_exactly_its_options():
    parts = re.split(r"^\.S[HS] (.*)\n", read_page("opflame-cli.1"), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2]))
    assert [name for name in sections if name.islower()] == subcommands()
    for name in subcommands():
        shared = re.findall(r"the\s+(target|sampling|reading|table)\s+options", sections[name])
        text = sections[name] + "".join(sections[f"{kind.upper()} OPTIONS"] for kind in shared)
        assert options_in_manual(text) == options_in_help(cli(name, "--help").stdout), name


def test_only_a_value_that_may_be_left_out_is_in_brackets():
    page = re.sub(r"\\f[BIR]", "", read_page("opflame-cli.1"))
    assert {"--host [USER@]HOST", "--allocations[=MEAN_BYTES|all]"} <= set(page.splitlines())


def test_the_windows_options_are_described():
    if not WINDOW.exists():
        pytest.skip("the window was not built")
    own = {name for name in options_in_help(cli("--help", program=[WINDOW]).stdout)
           if not name.startswith(("--help", "--display"))}
    assert options_in_manual(read_page("opflame.1")) == own


@pytest.mark.parametrize("name", ["opflame.1", "opflame-cli.1"])
def test_pages_render_without_warnings(name):
    need("groff")
    result = subprocess.run(["groff", "-man", "-Tutf8", "-ww", page_path(name)],
                            capture_output=True, text=True, check=True)
    assert "SYNOPSIS" in re.sub(".\b|\033.*?m", "", result.stdout) and not result.stderr


@pytest.fixture(scope="module")
def complete(tmp_path_factory):
    """complete(line) is that line after Tab in a real bash, or with `every` after inserting all."""
    if not LIBRARY.exists():
        pytest.skip("bash-completion is not installed")
    folder = tmp_path_factory.mktemp("completion")
    (folder / "my run.opflame").touch()
    (folder / "sources").mkdir()
    (folder / ".rc").write_text(f"""
        . {LIBRARY}
        for name in opflame opflame-cli; do . {shlex.quote(str(DATA))}/completion/$name; done
        complete -W apples fruit
        show() {{ printf 'LINE<%s>\\n' "$READLINE_LINE"; READLINE_LINE=; }}
        bind -x '"\\C-t": show'
        PS1=ready""")

    def start(*command, **options):
        variables = {"PATH": f"{CLI.parent}:/usr/bin:/bin", "HOME": str(folder), "TERM": "dumb"}
        return subprocess.Popen(command, start_new_session=True, cwd=folder,
                                env={**os.environ, **variables}, **options)

    terminal = Terminal(types.SimpleNamespace(uid=os.getuid(), start=start),
                        "bash", "--rcfile", ".rc", "-i")

    def press_tab(line, every=False):
        terminal.expect("ready")
        terminal.seen = ""
        terminal.type(line + ("\033*" if every else "\t") + "\x14")
        return wait_for(lambda: re.search("LINE<(.*)>", terminal.read()), "bash")[1]

    yield press_tab
    terminal.process.kill()
    terminal.process.wait()
    terminal.close()


@pytest.mark.parametrize("typed, rest", [
    ("opflame-cli dia", "gnose "),
    ("opflame-cli record --dur", "ation="),
    ("opflame-cli boot st", "atus "),
    ("opflame-cli record -e major-f", "aults "),
    ("opflame-cli stat --events=cpu-clock,major-f", "aults "),
    ("opflame-cli record --call-graph dw", "arf "),
    ("opflame-cli record --directory ", "sources/"),
    ("opflame-cli record --host b --sysroot ", "sources/"),
    ("opflame-cli record -a -o x fruit a", "pples "),
    ("opflame-cli record --freq=9 -e cycles:u -- fruit a", "pples "),
    ("opflame-cli record -a basenam", "e "),
    ("opflame-cli record --alloc", "ations "),
    ("opflame-cli record --allocations fruit a", "pples "),
    ("opflame-cli marks x --list fr", "ames "),
    ("opflame-cli report my", "\\ run.opflame "),
    ("opflame-cli report x --by thread-", "name "),
    ("opflame-cli report x --split=ra", "nk "),
    ("opflame-cli export x --format sp", "eedscope "),
    ("opflame my", "\\ run.opflame "),
    ("opflame -- fruit a", "pples "),
])
def test_completion(complete, typed, rest):
    assert complete(typed) == typed + rest


def test_every_option_and_format_is_completed(complete):
    for name in subcommands():
        text = cli(name, "--help").stdout
        offered = complete(f"opflame-cli {name} --", every=True).replace("=", "").split()[2:]
        assert set(offered) == {"--help", *(o for o in options_in_help(text) if o[1] == "-")}
        if "--format" in offered:
            formats = complete(f"opflame-cli {name} --format ", every=True).split()[3:]
            refusal = cli(name, "--format", "?", "x", "y", status=None).stderr
            assert len(formats) > 1 and all(choice in refusal for choice in formats), refusal
