"""Visits every page, popover and dialog of the window, in any language."""

import gettext
import re

from support.programs import BUILD
from support.window import Widget

PAGES = ["Flame Graph", "Functions", "Call Tree", "Counters", "Compare", "Output", "Processes",
         "Modules"]
# A button, and the buttons inside its popover that lead to further pages.
POPOVERS = {"What to record": ["Attach", "Whole System"],
            "Folder, Environment and History": [], "What to measure": [], "Main Menu": ["_Export"],
            "Filter and Split": [], "Flame Graph Options": [], "Source options": []}
# An item of the main menu, and the same.
DIALOGS = {"E_vents and Settings…": ["Settings"], "_Diagnostics": [], "_Preferences": [],
           "_Keyboard Shortcuts": [], "_Manual": [], "A_bout Opflame": []}
BUTTONS = ("push button", "toggle button", "radio button")


def showing(top, roles):
    return [Widget(top.window, each) for each in top.accessible.get_showing(roles)]


class Tour:
    """Each method yields (title, top) at each place, where `top` is the window or the dialog."""

    def __init__(self, window, language=None):
        self.window = window
        self.catalogue = (gettext.translation("opflame", BUILD / "po", [language]) if language
                          else gettext.NullTranslations())

    def name(self, english):
        """Matches a label in the window's language."""
        return re.compile(f"^{re.escape(self.catalogue.gettext(english).replace('_', ''))}$")

    def find(self, english, *roles, top=None):
        """Waits for a widget of one of the roles, with that label or, given None, with any."""
        def search():
            return next((widget for widget in showing(top or self.window.frame, roles)
                         if english is None or self.name(english).match(widget.name)), None)

        return self.window.wait(search, f"{roles} named {english}")

    def press(self, english, top=None):
        button = self.find(english, *BUTTONS, top=top)
        button.accessible.call("Action.DoAction", "i", 0)
        return button

    def push_down(self, english, top=None):
        button = self.press(english, top)
        self.window.wait(lambda: button.has("checked"), f"{english} to be down")
        return button

    def pages(self):
        """The window must show a recording, and have another one as its baseline."""
        window = self.window
        for number, title in reversed(list(enumerate(PAGES, 1))):
            window.key(f"alt+{number}")
            tab = self.find(title, "page tab")
            window.wait(lambda: tab.has("selected"), f"the page {title}")
            self.find(None, "table", "tree table", "list", "terminal", "label", top=tab)
            yield title, window.frame
            for view in ["Difference", "Side by Side", "Whole Run"] if title == "Compare" else []:
                self.push_down(view)
                yield view, window.frame
        window.key("ctrl+f")
        self.push_down("Assembly")
        self.find("Assembly code", "text")
        yield "Search and Assembly", window.frame
        window.key("Escape")

    def popovers(self):
        for title, inner in POPOVERS.items():
            button = self.push_down(title)
            yield title, self.window.frame
            for page in inner:
                self.press(page)
                yield page, self.window.frame
            self.window.key("Escape")
            self.window.wait(lambda: not button.has("checked"), f"{title} to close")

    def dialogs(self):
        window = self.window
        for title, inner in DIALOGS.items():
            self.push_down("Main Menu")
            yield from self._dialog(title, inner)
        window.key("alt+5")
        yield from self._dialog("Save a Report", [])

    def _dialog(self, button, inner):
        window = self.window
        self.press(button)
        dialog = window.wait(lambda: next(
            (top for top in window.children()[1:] if top.has("active")), None), button)
        yield button, dialog
        for page in inner:
            self.push_down(page, dialog)
            yield page, dialog
        window.key("alt+F4")
        window.wait(lambda: window.frame.has("active"), f"{button} to close")

    def everything(self):
        yield from self.pages()
        yield from self.popovers()
        yield from self.dialogs()
