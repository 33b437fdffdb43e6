"""AT-SPI, as a screen reader sees it. This speaks the D-Bus protocol itself, as libatspi caches
what it reads, and on a loaded machine sleeps through replies that have already come."""

import collections
import contextlib
import functools
import struct

import pytest

try:
    import gi
    gi.require_version("Atspi", "2.0")
    from gi.repository import Atspi, Gio, GLib
except (ImportError, ValueError):
    Atspi = None

PREFIX = "org.a11y.atspi."
TIMEOUT_MS = 90_000


@functools.cache
def state_name(bit):
    return Atspi.StateType(bit).value_nick.replace("-", "_")


Event = collections.namedtuple("Event", "kind detail number source value")


def bit_set(members, n_words):
    bits = sum(1 << int(member) for member in members)
    return list(struct.unpack(f"<{n_words}i", bits.to_bytes(4 * n_words, "little")))


class Gone(Exception):
    """The widget, or its program, is no longer there."""


class Accessible:
    def __init__(self, bus, name, path):
        self.bus, self.name, self.path = bus, name, path

    @classmethod
    def connect(cls, address):
        """The registry, whose children are the programs."""
        if not Atspi:
            pytest.skip("python3-pyatspi is not installed")
        flags = Gio.DBusConnectionFlags
        bus = Gio.DBusConnection.new_for_address_sync(
            address, flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION)
        return cls(bus, PREFIX + "Registry", "/org/a11y/atspi/accessible/root")

    def disconnect(self):
        self.bus.close_sync()

    def _send(self, method, types, *values):
        try:
            reply = self.bus.call_sync(self.name, self.path, *method.rsplit(".", 1),
                                       GLib.Variant(f"({types})", values), None, 0, TIMEOUT_MS)
        except GLib.Error as error:
            raise Gone(error.message) from None
        return next(iter(reply.unpack()), None)

    def call(self, method, types="", *values):
        """Calls a method such as "Text.GetText"; `types` is the D-Bus signature of `values`."""
        return self._send(PREFIX + method, types, *values)

    def follow(self, method, types="", *values):
        """The same for a method that returns another object."""
        return Accessible(self.bus, *self.call(method, types, *values))

    def get(self, interface, name):
        return self._send("org.freedesktop.DBus.Properties.Get", "ss", PREFIX + interface, name)

    @property
    def pid(self):
        bus = Accessible(self.bus, "org.freedesktop.DBus", "/org/freedesktop/DBus")
        return bus._send("org.freedesktop.DBus.GetConnectionUnixProcessID", "s", self.name)

    def get_states(self):
        """Names such as "showing" and "manages_descendants"."""
        low, high = self.call("Accessible.GetState")
        bits = high << 32 | low
        return {state_name(bit) for bit in range(bits.bit_length()) if bits >> bit & 1}

    def get_related(self, relation):
        """The targets of a relation such as "node-child-of"."""
        return [Accessible(self.bus, *target)
                for kind, targets in self.call("Accessible.GetRelationSet")
                if Atspi.RelationType(kind).value_nick == relation for target in targets]

    def get_showing(self, roles):
        """All that is showing inside, with one of the roles. The program does the search, which is
        far quicker than a walk."""
        kinds = [getattr(Atspi.Role, role.upper().replace(" ", "_")) for role in roles]
        every, some = int(Atspi.CollectionMatchType.ALL), int(Atspi.CollectionMatchType.ANY)
        rule = (bit_set([Atspi.StateType.SHOWING], 2), every, {}, every, bit_set(kinds, 5), some,
                [], every, False)
        found = self.call("Collection.GetMatches", "(aiia{ss}iaiiasib)uib", rule,
                          int(Atspi.CollectionSortOrder.CANONICAL), 0, True)
        return [Accessible(self.bus, *each) for each in found]

    def get_child_count(self):
        return self.get("Accessible", "ChildCount")

    def get_children(self, limit=400):
        count = self.get_child_count()
        if count > limit:
            found = [self.call("Accessible.GetChildAtIndex", "i", i) for i in range(limit)]
        else:
            found = self.call("Accessible.GetChildren") if count > 0 else []
        return [Accessible(self.bus, *each) for each in found if not each[1].endswith("/null")]


@contextlib.contextmanager
def listening(registry):
    """Yields a function that returns all the events of objects so far. A program that is already
    running may miss the request for them."""
    events = []
    desk = Accessible(registry.bus, registry.name, "/org/a11y/atspi/registry")

    def on_signal(bus, sender, path, interface, kind, parameters):
        detail, number, _, value = parameters.unpack()[:4]
        events.append(Event(kind, detail, number, Accessible(bus, sender, path), value))

    def heard():
        while GLib.MainContext.default().iteration(False):
            pass
        return events

    subscription = registry.bus.signal_subscribe(None, PREFIX + "Event.Object", None, None, None, 0,
                                                 on_signal)
    desk.call("Registry.RegisterEvent", "sass", "Object:", [], "")
    try:
        yield heard
    finally:
        desk.call("Registry.DeregisterEvent", "s", "Object:")
        registry.bus.signal_unsubscribe(subscription)
