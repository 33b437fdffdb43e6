/* A file that replaces its path only once it is whole. Where the file system allows, it has no
 * name until then, so that not even a killed writer leaves anything behind. */
#pragma once

#include <glib.h>
#include <stdio.h>

#define OPF_MODE_PRIVATE 0600
#define OPF_MODE_SHARED 0666 /* less the umask */

typedef struct OpfOutput OpfOutput;

/* A `path` of NULL or "-" is standard output. A device or a pipe is written to directly, and a
 * symbolic link is followed. */
OpfOutput *opf_output_open(const char *path, int mode, GError **error);

/* Whether both paths lead to one regular file. */
gboolean opf_is_same_file(const char *path, const char *other);

FILE *opf_output_stream(OpfOutput *output);

/* Makes a new file end up at another path of its folder. */
void opf_output_redirect(OpfOutput *output, const char *path);

/* Reports any failed write, or else puts the file in place. The stream stays open. */
gboolean opf_output_commit(OpfOutput *output, GError **error);

/* Closes the stream. Without a commit, the path stays as it was. */
void opf_output_free(OpfOutput *output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfOutput, opf_output_free)
