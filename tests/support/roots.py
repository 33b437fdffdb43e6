"""Clean roots of this machine's own distribution, from the apt sources that it is set up with.

A root is a stack of layers: folders, of which the first is bootstrapped and each further one holds
what was changed above the others. It runs in namespaces of its own, like the machine of polkit.py.
"""

import contextlib
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import polkit
from support.accounts import Account
from support.programs import need

# The student has the id of "nobody", as the bus of a desktop outside admits only ids that it knows.
USERS = {"student": 65534, "teacher": 61001, "guest": 61002}
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh",
               "DEBIAN_FRONTEND": "noninteractive", "G_DEBUG": "fatal-criticals"}
BOOT = Path(__file__).with_name("boot-root")

ADD_USERS = f"""
    userdel nobody
    for user in {" ".join(f"{name}:{uid}" for name, uid in USERS.items())}; do
        groupadd --non-unique --gid "${{user#*:}}" "${{user%:*}}"
        useradd --non-unique --uid "${{user#*:}}" --gid "${{user#*:}}" "${{user%:*}}"
    done
    echo 'teacher:{polkit.PASSWORD}' | chpasswd
    usermod --append --groups sudo teacher
"""
# polkitd is left for the bus to start. Its criticals are not ours, so they must not end it.
START_BUS = """
    mkdir -p /run/dbus /run/systemd/seats /run/systemd/sessions /run/systemd/users \
        /run/systemd/machines
    env -u G_DEBUG dbus-daemon --system --fork </dev/null >/dev/null 2>&1
"""


def own_release():
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def apt_sources(release):
    """Lines for sources.list: those of this machine that serve its distribution, for `release`."""
    origin = platform.freedesktop_os_release()["NAME"].split()[0]
    lines = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "deb $(REPO_URI) $(RELEASE) $(COMPONENT)",
         "Created-By: Packages", f"Origin: {origin}"], text=True)
    return sorted(set(lines.replace(f" {own_release()}", f" {release}").splitlines()))


def need_roots():
    """Skips the test, saying why, unless roots can be made here."""
    need("apt-get", "mmdebstrap")
    if reason := polkit.why_not():
        pytest.skip(reason)
    if not apt_sources(own_release()):
        pytest.skip("apt has no lists of this distribution's packages: run apt-get update")


def bootstrap(folder, release):
    """Makes the first layer: the essential packages and apt."""
    proxies = subprocess.check_output(
        ["apt-config", "dump", "Acquire::http::Proxy", "Acquire::https::Proxy"], text=True)
    unfinished = folder.with_name("unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    subprocess.run(
        ["unshare", "--mount", "mmdebstrap", "--mode=root", "--variant=apt",
         "--include=mount,passwd", "--skip=cleanup/apt/lists", "--dpkgopt=force-unsafe-io",
         f'--aptopt=Acquire::Languages "none"; {proxies}', release, unfinished, "-"],
        input="\n".join(apt_sources(release)) + "\n", text=True, check=True)
    unfinished.rename(folder)


class Root(polkit.Namespaces, contextlib.AbstractContextManager):
    cli = "/usr/bin/opflame-cli"

    def __init__(self, layers, shared=(), upper=None):
        """Changes go to the layer `upper`, or else are thrown away. The folders of `shared` are
        the same inside and outside."""
        super().__init__(USERS)
        self.scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=layers[0].parent))
        upper = upper or self.scratch / "upper"
        upper.mkdir(exist_ok=True)
        upper.chmod(0o755)
        self.power_on(BOOT, self.scratch, ":".join(map(str, reversed(layers))), upper, self.homes,
                      *shared)

    def __exit__(self, *exception):
        self.close()
        shutil.rmtree(self.scratch)

    def start(self, user, folder, *command, **options):
        proxies = {name: value for name, value in os.environ.items() if name.endswith("_proxy")}
        return super().start(user, folder, *command, env={**ENVIRONMENT, **proxies}, umask=0o022,
                             **options)

    def shell(self, script, user="root", folder="/root"):
        """Runs a script that must succeed, for as long as it takes, and returns all it printed."""
        process = self.start(user, folder, "bash", "-euo", "pipefail", "-c", script,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                             errors="replace")
        output = process.communicate()[0]
        assert process.returncode == 0, f"{script}\n{output[-30000:]}"
        return output

    def packages(self):
        lines = self.shell("dpkg-query -W -f '${db:Status-Status} ${Package}\\n'").splitlines()
        return {name for state, name in map(str.split, lines) if state == "installed"}

    def traces(self):
        """The system's files that are named for Opflame, or that mention it. Debian keeps a
        package's account, so that its id is never given to another."""
        return set(self.shell("""
            find /etc /usr /var -iname '*opflame*' ! -path '/var/cache/apt/*'
            grep -rliF opflame /etc /usr/share --exclude=ccache.conf \\
                --exclude='passwd*' --exclude='group*' --exclude='*shadow*' ||
                [ $? = 1 ]""").splitlines())

    def open_classroom(self):
        """Adds the users, starts the system's bus, and returns the users' accounts."""
        self.shell(ADD_USERS + START_BUS)
        return [Account(self, name) for name in USERS]
