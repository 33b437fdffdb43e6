"""The real polkitd gives its agents Opflame's messages in their language."""

import pytest

from support.accounts import account, machine  # noqa: F401
from support.languages import LOCALES, translations

MESSAGES = [
    "Authentication is required to profile your own programs and their time in the kernel",
    "Authentication is required to profile the whole system, including other users’ programs",
]


@pytest.mark.parametrize("language, locale", LOCALES.items())
def test_polkit_has_the_prompts_in_the_language(account, language, locale):  # noqa: F811
    actions = account("guest").run(
        "gdbus", "call", "--system", "--dest", "org.freedesktop.PolicyKit1",
        "--object-path", "/org/freedesktop/PolicyKit1/Authority",
        "--method", "org.freedesktop.PolicyKit1.Authority.EnumerateActions",
        f"{locale}.UTF-8").stdout
    for message in MESSAGES:
        assert translations(language).gettext(message) in actions and message not in actions
