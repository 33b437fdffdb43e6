/* Decides what of a command line is plainly harmless, as any argument may be a password. That is
 * the program, the names of options without their values, and arguments that name existing files:
 *
 *   curl --user=me:secret -H 'Token: 1' -o out.txt      curl --user=… -H … -o out.txt
 *
 * The results are for people to read. The caller frees them. */
#pragma once

#include <glib.h>

/* Stands for whatever is left out. */
#define OPF_REDACTED "…"

typedef struct {
  /* The kernel's name for the process, or NULL. A program can write anything over its own name in
   * the command line, so that must agree with this, or name a file. */
  const char *name;
  /* Whether a word names a file, as seen from the process. */
  gboolean (*names_file)(const char *word, gpointer data);
  gpointer data;
} OpfCommandOrigin;

char *opf_redact_command(const char *const *argv, const OpfCommandOrigin *origin);

/* The same for words that were joined as for a shell. */
char *opf_redact_command_line(const char *line, const OpfCommandOrigin *origin);

/* Whether there is a file at `path` from the folder `fd`. It mounts nothing to find out. */
gboolean opf_file_exists_at(int fd, const char *path);
