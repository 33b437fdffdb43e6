"""Opflame as a part of the desktop: its files, through the desktop's own tools, and its dialogs."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from support.desktop import wait_for
from support.polkit import installed_files
from support.programs import BUILD, SOURCE, VERSION, WINDOW, WORKLOADS
from support.programs import compile_program, need, perf_command, record

APP_ID = "org.opflame.Opflame"
CAPTURE, PERF_DATA, GMON = ("application/x-opflame-capture", "application/x-perf-data",
                            "application/x-gmon-data")

pytestmark = pytest.mark.skipif(not WINDOW.exists(), reason="the window was not built")


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    """A data folder with the desktop's files where Meson installs them, and their caches."""
    need("update-mime-database", "update-desktop-database", "gio")
    folder = tmp_path_factory.mktemp("share")
    for source, target in installed_files(BUILD).items():
        if place := re.search("/((applications|mime|icons)/.*)", target):
            (folder / place[1]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, folder / place[1])
    for command in (["update-mime-database", folder / "mime"],
                    ["update-desktop-database", folder / "applications"]):
        assert not subprocess.check_output(command, stderr=subprocess.STDOUT,
                                           env={**os.environ, "XDG_DATA_HOME": str(folder)})
    return folder


def make_capture(path):
    record(path, "--", "true")


def make_perf_data(path):
    if subprocess.run([*perf_command(), "record", "-e", "cpu-clock:u", "--no-bpf-event", "-N",
                       "-o", path, "true"], capture_output=True).returncode:
        pytest.skip("perf cannot record here")


def make_gmon(path):
    program = compile_program(WORKLOADS / "split.c", path.with_name("split"), "-pg")
    subprocess.run([program, "1"], cwd=path.parent, check=True, stdout=subprocess.DEVNULL)
    path.with_name("gmon.out").rename(path)


def test_the_desktop_entry_is_valid():
    need("desktop-file-validate")
    assert not subprocess.check_output(
        ["desktop-file-validate", BUILD / "data" / f"{APP_ID}.desktop"])


def test_the_metainfo_is_valid():
    need("appstreamcli")
    report = subprocess.run(["appstreamcli", "validate", "--no-net", "--no-color",
                             BUILD / "data" / f"{APP_ID}.metainfo.xml"],
                            capture_output=True, text=True).stdout
    # The project has no home page to name.
    faults = [line for line in report.splitlines()
              if line[:2] in ("E:", "W:") and "url-homepage-missing" not in line]
    assert "Validation" in report and not faults


def test_the_schema_is_valid():
    need("glib-compile-schemas")
    subprocess.run(["glib-compile-schemas", "--strict", "--dry-run", SOURCE / "data"], check=True)


@pytest.mark.parametrize("make, name, kind", [
    (make_capture, "no-extension", CAPTURE),
    (make_capture, "run.opflame", CAPTURE),
    (make_perf_data, "perf.data", PERF_DATA),
    (make_perf_data, "perf.data.old", PERF_DATA),
    (make_perf_data, "before.data", PERF_DATA),
    (make_gmon, "gmon.out.4121", GMON),
])
def test_a_profile_is_known_whatever_its_name(share, tmp_path, make, name, kind):
    def gio(*arguments):
        return subprocess.check_output(["gio", *arguments], text=True, env={
            **os.environ, "XDG_DATA_HOME": str(share), "PATH": f"{WINDOW.parent}:{os.defpath}"})

    make(tmp_path / name)
    assert kind in gio("info", "-a", "standard::content-type", tmp_path / name)
    assert f"{APP_ID}.desktop" in gio("mime", kind).splitlines()[0]
    assert kind in (BUILD / "data" / f"{APP_ID}.metainfo.xml").read_text()


def test_a_double_click_opens_the_window(share, desktop, tmp_path):
    """File managers do what "gio open" does."""
    make_perf_data(tmp_path / "my first.data")
    subprocess.run(["gio", "open", tmp_path / "my first.data"], check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                   env={**desktop.environment(), "XDG_DATA_HOME": str(share),
                        "GIO_USE_VFS": "local", "GSETTINGS_BACKEND": "memory",
                        "PATH": f"{WINDOW.parent}:{os.defpath}"})
    (program,) = wait_for(desktop.registry.get_children, "the program to start")
    try:
        (frame,) = wait_for(program.get_children, "its window")
        wait_for(lambda: "my first.data" in frame.get("Accessible", "Name"), "the file's name")
        identifier = wait_for(lambda: re.search("0x[1-9a-f]\\w*", desktop.run(
            "xprop", "-root", "_NET_ACTIVE_WINDOW")), "the focus")[0]
        entry = (share / "applications" / f"{APP_ID}.desktop").read_text()
        wanted = re.search("^StartupWMClass=(.*)", entry, re.MULTILINE)[1]
        assert f'"{wanted}"' in desktop.run("xprop", "-id", identifier, "WM_CLASS")
    finally:
        os.kill(program.pid, signal.SIGKILL)
        wait_for(lambda: not desktop.registry.get_child_count(), "the program to go")


@pytest.mark.parametrize("size", [16, 48, 256])
@pytest.mark.parametrize("name", [APP_ID, f"{APP_ID}-symbolic"])
def test_the_icon_theme_draws_the_icons_at_any_size(share, name, size):
    pytest.importorskip("gi")
    script = f"""import gi, sys
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
theme = Gtk.IconTheme()
theme.prepend_search_path(sys.argv[1])
icon = theme.lookup_icon({name!r}, {size}, Gtk.IconLookupFlags.FORCE_SIZE)
assert icon.get_filename().startswith(sys.argv[1])
sys.stdout.buffer.write(icon.load_icon().get_pixels())"""
    data = subprocess.check_output(["/usr/bin/python3", "-c", script, share / "icons"],
                                   env={"PATH": os.defpath})
    colours = [data[i:i + 3] for i in range(0, len(data), 4) if data[i + 3] == 255]
    assert len(data) == 4 * size * size and 0.15 < len(colours) / size / size < 0.9
    assert (len(set(colours)) == 1) == name.endswith("-symbolic")


@pytest.mark.slow
def test_recent_files_of_one_name_are_told_apart(launch, tmp_path):
    names = ["a/run/app.folded", "b/run/app.folded", "c/app.folded", "c/other.folded"]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"app;function{number} 1\n")
    window = launch()
    recent = tmp_path / ".local" / "share" / "recently-used.xbel"
    for name in names:
        window.key("ctrl+o")
        window.choose_file(tmp_path / name)
        window.wait(lambda: recent.exists() and name in recent.read_text(), "the desktop's list")
    window.quit()

    window = launch()
    window.press("Main Menu")
    window.press("Open Recent")
    for label in [*names[:3], "other.folded"]:
        window.find(label)
    window.press(names[1])
    window.find("Flame graph", "list").find(re.compile("^function1, "), "list item")


@pytest.mark.slow
def test_the_preferred_style_applies_at_once_and_lasts(launch, tmp_path):
    need("import")

    def is_dark():
        window.screenshot(tmp_path / "window.png")
        return float(window.desktop.run("identify", "-format", "%[fx:mean]",
                                        tmp_path / "window.png")) < 0.4

    window = launch()
    window.wait(lambda: not is_dark(), "a light window")
    window.key("ctrl+comma")
    window.find("Style", "combo box").accessible.call("Selection.SelectChild", "i", 2)
    window.wait(is_dark, "a dark window")
    window.quit()
    window = launch()
    window.wait(is_dark, "a dark window again")


def test_about_names_the_version_and_the_licence(launch):
    window = launch()
    window.press("Main Menu")
    window.press("About Opflame")
    window.find(VERSION, "label")
    window.find(re.compile("GNU General Public License, version 3 or later"), "label")


def test_the_shortcuts_window_and_the_man_page_list_the_same_keys(launch):
    page = (SOURCE / "data" / "man" / "opflame.1").read_text()
    keys = page.split(".SH KEYS")[1].split(".SH")[0]
    described = re.findall(r"^\.TP\n\.B .*\n(.*)\.$", keys, re.MULTILINE)
    listed = re.findall(r'\{N_\("(.*)"\), "', (SOURCE / "gui" / "app" / "keys.c").read_text())
    assert listed and described == listed

    window = launch()
    window.key("ctrl+question")
    window.find(listed[0], "label")
    assert {listed[0], "Ctrl", "L"} <= {label.name for label in window.find_all(role="label")}


def test_without_a_display_the_window_names_the_command_line():
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    result = subprocess.run([WINDOW], capture_output=True, text=True, timeout=60,
                            env={**environment, "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1"})
    assert result.returncode == 1 and "opflame-cli" in result.stderr


def test_a_large_perf_data_opens_with_its_helper_threads(launch, tmp_path):
    split = compile_program(WORKLOADS / "split.c", tmp_path / "split")
    if subprocess.run([*perf_command(), "record", "-q", "-e", "cpu-clock:u", "--no-bpf-event", "-N",
                       "--call-graph", "dwarf,65528", "--user-callchains", "-F", "4000",
                       "-o", tmp_path / "perf.data", split, "200"],
                      stdout=subprocess.DEVNULL).returncode != 0:
        pytest.skip("perf cannot record here")
    launch(tmp_path / "perf.data").find(re.compile(r"is under mix, split\.c"))
    (tmp_path / "perf.data").unlink()
