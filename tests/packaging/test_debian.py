"""The Debian packages: what is in them, what they pull in, and what they leave."""

import re
import subprocess

import pytest

from support.programs import need
from support.roots import Root

PROGRAMS = {
    "opflame": ["bin/opflame"],
    "opflame-cli": ["bin/opflame-cli", "libexec/opflame/opflame-recorder",
                    "libexec/opflame/opflame-remote", "libexec/opflame/opflame-broker",
                    "libexec/opflame/opflame-boot", "libexec/opflame/opflame-boot-deliver"],
}


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    """A folder with each package's files under its name."""
    folder = tmp_path_factory.mktemp("unpacked")
    for name in PROGRAMS:
        subprocess.run(["dpkg-deb", "-x", *packages.glob(f"{name}_*.deb"), folder / name],
                       check=True)
    return folder


def test_the_compiler_does_not_warn_under_debians_flags(packages):
    log = (packages / "build.log").read_text()
    assert "-D_FORTIFY_SOURCE" in log and not re.findall(r"^\S+\.[ch]:.* warning: .*", log, re.M)


def test_lintian_finds_no_error_and_no_warning(packages):
    need("lintian")
    (changes,) = packages.glob("upload/*.changes")
    result = subprocess.run(["lintian", "--fail-on", "error,warning", changes],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("package, path", [(name, path) for name, paths in PROGRAMS.items()
                                           for path in paths])
def test_programs_are_hardened_and_have_no_rights_of_their_own(unpacked, package, path):
    need("readelf")
    program = unpacked / package / "usr" / path
    facts = subprocess.check_output(["readelf", "-W", "-l", "-d", "--dyn-syms", program], text=True)
    for sign in ("GNU_RELRO", "BIND_NOW", r"Flags:.* PIE", "__stack_chk_fail", r"GNU_STACK.* RW "):
        assert re.search(sign, facts), sign
    assert program.stat().st_mode & 0o7777 == 0o755


def test_the_command_line_pulls_in_no_toolkit(with_cli):
    with Root(with_cli) as root:
        installed = root.packages()
    assert {"opflame-cli", "pkexec"} <= installed
    assert not [name for name in installed if re.search("gtk|vte|pango|cairo|libx11|wayland", name)]


def test_the_boots_units_are_installed_and_not_enabled(with_cli):
    with Root(with_cli) as root:
        assert "opflame-boot" in root.shell("id opflame-boot")
        assert "/usr/lib/systemd/system/opflame-boot@.service" in root.traces()
        assert not [path for path in root.traces() if path.startswith("/etc/systemd")]


def test_the_desktop_learns_of_the_package_and_forgets_it(with_window):
    with Root(with_window) as root:
        assert {"/usr/share/glib-2.0/schemas/gschemas.compiled", "/usr/share/mime/mime.cache",
                "/usr/share/icons/hicolor/icon-theme.cache"} <= root.traces()
        root.shell("dpkg --purge opflame opflame-cli")
        assert not root.traces()
