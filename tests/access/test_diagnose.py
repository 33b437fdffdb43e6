"""opflame-cli diagnose, and the policy that it reports on."""

import json
import os
import resource
import xml.etree.ElementTree as ElementTree

import pytest

from support.accounts import need_refusing_kernel, paranoid_level, pretend
from support.polkit import installed_files
from support.programs import BUILD, CLI, cli, cli_json


def checks(user, **options):
    report = json.loads(user.cli("diagnose", "--format", "json", **options).stdout)
    return {check["id"]: check for check in report["checks"]}


def target_states(found):
    return [found[name]["state"] for name in ("own-processes", "kernel", "system")]


def test_text_and_json_tell_the_same_of_this_machine():
    report = cli_json("diagnose")
    assert report["machine"]["paranoid"] == paranoid_level()
    assert report["machine"]["cpus"] == os.cpu_count()
    assert {"paranoid", "hardware-counters", "locked-memory", "nmi-watchdog"} <= {
        check["id"] for check in report["checks"]}
    text = " ".join(cli("diagnose").stdout.split())
    for check in report["checks"]:
        assert " ".join(f"{check['title']}: {check['value']} {check['message']}".split()) in text


@pytest.mark.parametrize("arguments", [["--format", "xml"], ["extra"]])
def test_wrong_usage(arguments):
    assert arguments[-1] in cli("diagnose", *arguments, status=2).stderr


def test_both_actions_need_an_administrator_and_name_the_installed_broker():
    installed = installed_files(BUILD)
    (policy,) = (path for path in installed if path.endswith(".policy"))
    (broker,) = (path for path in installed.values() if path.endswith("/opflame-broker"))
    actions = ElementTree.parse(policy).findall("action")
    assert [[note.text for note in action.findall("annotate")] for action in actions] == [
        [broker, "own-processes"], [broker, "system"]]
    for action in actions:
        assert [answer.text[:10] for answer in action.find("defaults")] == ["auth_admin"] * 3


@pytest.mark.parametrize("user, states", [
    ("root", ["fine", "fine", "fine"]),
    ("trusted", ["fine", "fine", "fine"]),
    ("student", ["fine", "fine", "limited"]),
    ("guest", ["limited", "limited", "limited"]),
    ("barred", ["blocked", "blocked", "blocked"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_says_what_polkit_would_answer(account, strict_kernel, user, states):
    found = checks(account(user), first=strict_kernel)
    assert target_states(found) == states
    assert found["polkit"]["value"] == "Ready"
    assert ("paranoid=2" in (found["paranoid"]["command"] or "")) == (user != "root")


def test_says_when_the_policy_does_not_apply(account):
    assert "Without Opflame’s policy" in account("student").run(CLI, "diagnose").stdout


def test_says_when_polkit_cannot_work(account):
    need_refusing_kernel()
    found = checks(account("trusted"), first=["setpriv", "--no-new-privs"])
    assert target_states(found)[1:] == ["blocked", "blocked"]
    assert found["polkit"]["value"] == "Not available"


def test_each_limit_comes_with_its_remedy(account):
    settings = {"nmi_watchdog": 1, "perf_event_mlock_kb": 16, "perf_event_max_sample_rate": 250,
                "kptr_restrict": 2}
    files = {f"/proc/sys/kernel/{name}": value for name, value in settings.items()}
    if not all(map(os.path.exists, files)):
        pytest.skip("this kernel has no NMI watchdog")
    need_refusing_kernel()
    found = checks(account("guest"), first=pretend(files),
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))
    for check, setting in zip(("nmi-watchdog", "locked-memory", "sample-rate", "kernel-names"),
                              settings):
        assert found[check]["state"] == "limited" and setting in found[check]["command"]
