/* A file that replaces its path only once it is whole. Where the file system allows, it has no
 * name until then, so that not even a killed writer leaves anything behind. */
#pragma once

#include <glib.h>
#include <stdio.h>

#define OPF_MODE_PRIVATE 0600
#define OPF_MODE_SHARED 0666 /* less the umask */
#define OPF_OLD_SUFFIX ".old"

typedef struct OpfOutput OpfOutput;

/* A `path` of NULL or "-" is standard output. A device or a pipe is written to directly, and a
 * symbolic link is followed. */
OpfOutput *opf_output_open(const char *path, int mode, GError **error);

/* Whether both paths lead to one regular file. */
gboolean opf_is_same_file(const char *path, const char *other);

/* Whether `path` stands for a descriptor that is open already, as "-" and /dev/stdout do. What is
 * written there replaces nothing. */
gboolean opf_output_is_inherited(const char *path);

FILE *opf_output_stream(OpfOutput *output);

/* Makes a new file end up at another path of its folder. */
void opf_output_redirect(OpfOutput *output, const char *path);

/* Makes the commit keep a file that it replaces, unless that is empty, with OPF_OLD_SUFFIX. */
void opf_output_keep_old(OpfOutput *output);

/* The path under which the commit kept a file, or NULL. */
const char *opf_output_old_path(const OpfOutput *output);

/* Reports any failed write, or else puts the file in place. The stream stays open. */
gboolean opf_output_commit(OpfOutput *output, GError **error);

/* Returns once a regular file, and its name in its folder, would survive a power cut. */
gboolean opf_sync_file(int fd, const char *path, GError **error);

/* Closes the stream. Without a commit, the path stays as it was. */
void opf_output_free(OpfOutput *output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfOutput, opf_output_free)
