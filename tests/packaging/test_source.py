"""Building from a clone with Meson alone: releasing and uninstalling."""

import pytest

from support.roots import Root

LIST_FILES = "find /etc /usr -printf '%y %p\\n'"
# As in a prefix of its own, where each cache is Opflame's alone.
EMPTY_FOLDERS = """
    for folder in applications glib-2.0 icons mime; do
        mkdir -p /usr/share/$folder
        mount -t tmpfs none /usr/share/$folder
    done"""


def test_meson_dist_passes_and_its_archive_holds_the_packaging(compiled, exchange):
    with Root(compiled, [exchange]) as root:
        assert "tested" in root.shell("meson dist -C build --formats gztar")
        names = root.shell("tar -tf build/meson-dist/*.tar.gz | cut -d/ -f2-").split()
    assert {"COPYING", "build-aux/package", "debian/rules"} <= set(names)


@pytest.mark.parametrize("preparation, first", [
    (":", ":"), (EMPTY_FOLDERS, ":"), (EMPTY_FOLDERS, "ninja -C build uninstall"),
], ids=["shared", "alone", "after-meson"])
def test_uninstalling_leaves_nothing(compiled, preparation, first):
    with Root(compiled) as root:
        root.shell(preparation)
        before = set(root.shell(LIST_FILES).splitlines())
        root.shell("meson install -C build")
        assert {"/usr/bin/opflame", "/usr/share/glib-2.0/schemas/gschemas.compiled",
                "/usr/share/applications/mimeinfo.cache", "/usr/share/mime/mime.cache",
                "/usr/share/icons/hicolor/icon-theme.cache"} <= root.traces()
        root.shell(f"{first}; opflame/build-aux/uninstall build")
        assert set(root.shell(LIST_FILES).splitlines()) == before
        assert not root.traces()


def test_uninstalling_after_an_upgrade_leaves_nothing_of_opflames(compiled):
    with Root(compiled) as root:
        root.shell("meson install -C build; meson install -C build")
        root.shell("opflame/build-aux/uninstall build")
        assert not root.traces()
