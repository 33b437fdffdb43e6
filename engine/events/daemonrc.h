/* Reads the settings that oprof_start and opcontrol kept in ~/.oprofile/daemonrc. */
#pragma once

#include <glib.h>

typedef struct {
  GStrv events;       /* in the syntax that means the same when counting; empty for the default */
  gboolean has_depth; /* the file sets `depth` */
  guint32 depth;      /* of call graphs; 0 for none */
  char *vmlinux;      /* NULL for no kernel image */
  gboolean by_application, by_thread, by_cpu;
  GStrv ignored; /* the keys that are set and have no counterpart */
} OpfDaemonrc;

/* Fails with OPF_ERROR_UNKNOWN_FORMAT if there are no such settings, and with OPF_ERROR_DAMAGED,
 * naming the line, for a bad one. */
OpfDaemonrc *opf_daemonrc_parse(const char *text, gsize length, GError **error);
OpfDaemonrc *opf_daemonrc_read(const char *path, GError **error);
void opf_daemonrc_free(OpfDaemonrc *settings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfDaemonrc, opf_daemonrc_free)
