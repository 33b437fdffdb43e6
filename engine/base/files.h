/* Opens files whose names come from a profile or a binary, and so may be anything. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* A descriptor of the regular file at `path` inside `root` (may be NULL), or -1. Devices and FIFOs
 * are refused before they are opened. */
int opf_open_regular(const char *root, const char *path, struct stat *status, GError **error);

/* Up to `size` bytes from `offset`; fewer if the file ends or cannot be read. */
GBytes *opf_read_at(int fd, guint64 offset, gsize size);
