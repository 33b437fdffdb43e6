"""The files that the desktop reads, through the desktop's own tools."""

import os
import shutil
import subprocess

import pytest

from support.programs import BUILD, WINDOW, need, record

APP_ID = "org.opflame.Opflame"

pytestmark = pytest.mark.skipif(not WINDOW.exists(), reason="the window was not built")


def test_the_desktop_entry_is_valid():
    need("desktop-file-validate")
    subprocess.run(["desktop-file-validate", BUILD / "data" / f"{APP_ID}.desktop"], check=True)


def test_the_metainfo_is_valid():
    need("appstreamcli")
    report = subprocess.run(["appstreamcli", "validate", "--no-net", "--no-color",
                             BUILD / "data" / f"{APP_ID}.metainfo.xml"],
                            capture_output=True, text=True).stdout
    # The project has no home page to name.
    faults = [line for line in report.splitlines()
              if line[:2] in ("E:", "W:") and "url-homepage-missing" not in line]
    assert "Validation" in report and not faults


def test_a_capture_is_known_by_its_content(tmp_path):
    need("update-mime-database", "gio")
    (tmp_path / "mime" / "packages").mkdir(parents=True)
    shutil.copy(BUILD / "data" / f"{APP_ID}.xml", tmp_path / "mime" / "packages")
    environment = {**os.environ, "XDG_DATA_HOME": str(tmp_path)}
    subprocess.run(["update-mime-database", tmp_path / "mime"], check=True, env=environment)
    capture = record(tmp_path / "no-extension", "--", "true")
    assert "application/x-opflame-capture" in subprocess.check_output(
        ["gio", "info", "-a", "standard::content-type", capture], env=environment, text=True)


def test_without_a_display_the_window_names_the_command_line():
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    result = subprocess.run([WINDOW], capture_output=True, text=True, timeout=60,
                            env={**environment, "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1"})
    assert result.returncode == 1 and "opflame-cli" in result.stderr
