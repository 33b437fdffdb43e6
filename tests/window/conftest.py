"""Fixtures that open the real window on a private desktop. support/window.py drives it."""

import pytest

from support.desktop import Desktop
from support.window import Window


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("desktop")) as running:
        yield running


@pytest.fixture
def launch(desktop, tmp_path):
    """launch(*arguments, **options) opens a Window whose home and folder are `tmp_path`.

    When the test is over, each window must quit cleanly, with no critical and no leak.
    """
    windows = []

    def start(*arguments, **options):
        windows.append(Window(desktop, tmp_path, arguments, **options))
        return windows[-1]

    yield start
    try:
        for window in windows:
            window.quit()
    finally:
        for window in windows:
            window.kill()
