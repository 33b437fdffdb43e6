"""The layers that these tests share. They hold the commit that is checked out, not later edits.

base --+-- builder ---- compiled ---- from-source
       +-- with-cli --- with-window

OPFLAME_ROOTS names a folder in which the layers and a compiler cache stay for the next run, and
OPFLAME_RELEASE another release of this distribution than the machine's own.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import roots
from support.desktop import Desktop
from support.programs import SOURCE, VERSION, need
from support.roots import Root

RELEASE = os.environ.get("OPFLAME_RELEASE") or roots.own_release()


@pytest.fixture(scope="session")
def store():
    roots.need_roots()
    kept = os.environ.get("OPFLAME_ROOTS")
    with tempfile.TemporaryDirectory(prefix="opflame-roots-") as temporary:
        folder = Path(kept or temporary, RELEASE).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


@pytest.fixture(scope="session")
def exchange(store):
    """The folder that the roots share with the tests. It starts with a copy of the repository."""
    need("git")
    if not (SOURCE / ".git").exists():
        pytest.skip("this is no git checkout")
    folder = store / "exchange"
    shutil.rmtree(folder / "opflame.git", ignore_errors=True)
    subprocess.run(["git", "clone", "-q", "--bare", SOURCE.as_uri(), folder / "opflame.git"],
                   check=True)
    return folder


@pytest.fixture(scope="session")
def add_layer(store, exchange):
    """add_layer(layers, name, script) runs the script above the layers, and returns them all."""
    def add(layers, name, script):
        with Root(layers, [exchange], store / name) as root:
            (store / f"{name}.log").write_text(root.shell(script))
        return [*layers, store / name]

    return add


@pytest.fixture(scope="session")
def base(store):
    if not (store / "base").exists():
        roots.bootstrap(store / "base", RELEASE)
    return [store / "base"]


@pytest.fixture(scope="session")
def builder(base, add_layer, exchange):
    """Has what the project's lists name, git, ccache, and the tool for one more of the caches."""
    return add_layer(base, "builder", f"""
        apt-get install -y --no-install-recommends ccache desktop-file-utils git
        printf 'cache_dir = {exchange}/ccache\\nhash_dir = false\\n' >/etc/ccache.conf
        git clone file://{exchange}/opflame.git /tmp/opflame
        /tmp/opflame/build-aux/install-packages run package""")


@pytest.fixture(scope="session")
def packages(builder, exchange):
    """The folder of the packages, with the log of their build."""
    folder = exchange / "packages"
    shutil.rmtree(folder, ignore_errors=True)
    with Root(builder, [exchange]) as root:
        log = root.shell(f"""git clone file://{exchange}/opflame.git
                             opflame/build-aux/package {folder}""")
        assert not root.shell("git -C opflame status --porcelain --ignored")
    (folder / "build.log").write_text(log)
    return folder


@pytest.fixture(scope="session")
def with_cli(base, add_layer, packages):
    return add_layer(base, "with-cli", f"""
        apt-get install -y --reinstall {packages}/opflame-cli_*.deb""")


@pytest.fixture(scope="session")
def with_window(with_cli, add_layer, packages):
    return add_layer(with_cli, "with-window", f"""
        apt-get install -y --reinstall {packages}/opflame_*.deb {packages}/opflame-cli_*.deb""")


@pytest.fixture(scope="session")
def compiled(builder, add_layer, exchange):
    """Has a compiled clone, with its build folder in /root/build."""
    # The folders lie as "meson dist" lays its own, whose compiling the cache then spares.
    return add_layer(builder, "compiled", f"""
        rm -rf build dist-unpack
        git clone file://{exchange}/opflame.git dist-unpack/opflame-{VERSION}
        ln -sfn dist-unpack/opflame-{VERSION} opflame
        meson setup build dist-unpack/opflame-{VERSION} --prefix=/usr --buildtype=plain --werror
        meson compile -C build""")


@pytest.fixture(scope="session")
def from_source(compiled, add_layer, store):
    shutil.rmtree(store / "from-source", ignore_errors=True)
    return add_layer(compiled, "from-source", "meson install -C build")


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("desktop")) as running:
        yield running
