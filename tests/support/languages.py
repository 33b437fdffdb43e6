"""Runs programs in another language, through locales that are private to the tests."""

import subprocess

import pytest

from support.programs import need

LOCALES = {"fr": "fr_FR", "pl": "pl_PL", "ru": "ru_RU"}


def locale_variables(folder, name):
    """Builds a locale such as "fr_FR" in `folder`, and returns the variables that select it."""
    need("localedef")
    target = folder / f"{name}.UTF-8"
    if not target.exists():
        if subprocess.run(["localedef", "-i", name, "-f", "UTF-8", target]).returncode != 0:
            pytest.skip("the sources of locales are not installed")
    return {"LOCPATH": str(folder), "LC_ALL": target.name, "LANGUAGE": ""}
