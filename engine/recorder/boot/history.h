/* What systemd remembers of this boot. Times are nanoseconds after the kernel's start, and 0 for
 * what has not happened. */
#pragma once

#include <gio/gio.h>

#include "model/rows.h"

typedef struct {
  char *name, *description;
  guint64 start, end; /* of its start-up */
  OpfStartOutcome outcome;
  GStrv after;  /* the units that it is ordered after */
  GStrv pulled; /* those that it wants or requires */
} OpfUnitHistory;

typedef struct {
  guint64 firmware, loader; /* lengths */
  guint64 initrd, userspace, finish;
  guint64 now;
  GPtrArray *units;       /* of OpfUnitHistory */
  OpfUnitHistory *target; /* the default one, or NULL */
} OpfBootHistory;

OpfBootHistory *opf_boot_history_new(void);
void opf_boot_history_free(OpfBootHistory *history);

/* Adds a unit from the properties of org.freedesktop.systemd1.Unit, as a{sv}. */
void opf_boot_history_add_unit(OpfBootHistory *history, GVariant *properties);

/* NULL if systemd does not answer. */
OpfBootHistory *opf_boot_history_read(GDBusConnection *bus, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBootHistory, opf_boot_history_free)
