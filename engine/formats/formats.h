/* Opens profiles of every format, which is recognised by content. formats/export.h writes them.
 * All of it may block, and may be called from any thread. */
#pragma once

#include "base/progress.h"
#include "model/profile.h"

/* Where to find what a foreign profile refers to. Any member may be NULL, and so may a pointer to
 * the whole. The strings stay the caller's. */
typedef struct {
  const char *sysroot;           /* the root of the recording machine's files */
  const char *executable;        /* the program that a gmon.out or a pprof file is about */
  const char *const *debug_dirs; /* further folders of debug files */
  const char *const *image_dirs; /* further folders of binaries: opreport's --image-path */
  const char *kallsyms;
  const char *vmlinux;
  gboolean no_inlines;  /* saves the time of reading inline chains, where they are not stored */
  gboolean keep_source; /* takes own code and its source along, for a profile that is saved */
  gboolean start_only;  /* of a very large capture; see opf_profile_is_partly_read() */
} OpfReadOptions;

/* Opens a file, an OProfile folder, or standard input for "-". What is damaged opens as far as it
 * goes, with a warning. Errors name the path. OPF_ERROR_USAGE says that the file is a gmon.out
 * whose program was not found: ask for `options->executable`. */
OpfProfile *opf_open(const char *path, const OpfReadOptions *options, const OpfProgress *progress,
                     GError **error);

/* Opens one path or several, as one profile in which each keeps its runs. Several gmon.out files
 * are summed. */
OpfProfile *opf_open_all(const char *const *paths, const OpfReadOptions *options,
                         const OpfProgress *progress, GError **error);

/* The folder that operf writes to, and the capture that takes the place of its samples there. */
#define OPF_SESSION_DIR "oprofile_data"
#define OPF_SESSION_CAPTURE "current.opflame"

/* What to open in the folder that opreport would read: `session_dir` if it is not NULL, else
 * ./oprofile_data, else /var/lib/oprofile. That is the folder itself, or its current.opflame if
 * that is newer. Returns NULL with OPF_ERROR_NOT_FOUND if it has neither. The caller frees. */
char *opf_oprofile_find_session(const char *session_dir, GError **error);
