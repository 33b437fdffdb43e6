"""Fixtures that open the real window on a private desktop. support/window.py drives it."""

import os
import signal

import pytest

from support.accounts import account, machine, need_refusing_kernel  # noqa: F401
from support.desktop import Desktop
from support.window import Window


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("desktop")) as running:
        yield running


@pytest.fixture
def launch(desktop, tmp_path):
    """launch(*arguments, **options) opens a Window whose home and folder are `tmp_path`.
    The option `on` is another desktop than the usual one.

    When the test is over, each window must quit cleanly, with no critical and no leak.
    """
    windows = []

    def start(*arguments, on=desktop, **options):
        windows.append(Window(on, tmp_path, arguments, **options))
        return windows[-1]

    yield start
    try:
        for window in windows:
            window.quit()
    finally:
        for window in windows:
            window.kill()


@pytest.fixture
def window_of(desktop, account):  # noqa: F811
    """window_of(name) is (account, window), inside the private machine."""
    need_refusing_kernel()
    windows = []

    def start(name):
        user = account(name)
        os.chown(desktop.bus_folder, user.uid, -1)
        give = ["sh", "-c", f'chown -R {name}: {user.home} && exec "$@"', "sh"]
        with user.machine.inside():
            windows.append(Window(desktop, user.home,
                                  wrapper=user.machine.wrapper(name, user.home, give)))
        return user, windows[-1]

    yield start
    os.chown(desktop.bus_folder, os.geteuid(), -1)
    for window in windows:
        try:
            if window.process.poll() != -signal.SIGKILL:
                window.quit()
        finally:
            window.kill()
