/* What every reader of a foreign format works with. One thread at a time uses an import. */
#pragma once

#include "base/cursor.h"
#include "base/message.h"
#include "formats/contents.h"
#include "formats/formats.h"
#include "model/builder.h"

typedef struct OpfImport {
  const char *path; /* "-" for standard input */
  const OpfReadOptions *options;
  const OpfProgress *progress;
  OpfContents contents; /* without bytes for a folder */
  const guint8 *data;   /* the contents' bytes */
  gsize size;
  OpfBuilder *builder;
  char *damage;           /* a message on the first that was found */
  gsize next_advance;     /* the offset at which progress is due */
  struct OpfImport *next; /* a further file, for a format that sums them */
} OpfImport;

gboolean opf_import_report_progress(OpfImport *import, gsize offset, GError **error);

/* Says how far reading has come, as often as is convenient. Returns FALSE if it was cancelled,
 * or memory is short. */
static inline gboolean opf_import_advance(OpfImport *import, const guint8 *at, GError **error)
{
  gsize offset = (gsize)(at - import->data);
  return offset < import->next_advance || opf_import_report_progress(import, offset, error);
}

/* Fails if memory is short. For where a profile grows though the file does not advance. */
gboolean opf_import_check_room(const OpfImport *import, GError **error);

/* Notes damage, with a message on what is wrong, unless some was noted before. Both return FALSE,
 * so that a failing function can end in one statement. */
gboolean opf_import_damaged_at(OpfImport *import, const guint8 *at, const char *cause);
gboolean opf_import_damaged_on_line(OpfImport *import, guint64 line, const char *cause);

/* Makes the damage of a file that is summed into `import` its own, unless it has some. */
void opf_import_adopt_damage(OpfImport *import, const OpfImport *part);

/* Set OPF_ERROR_LIMIT, for a stack past OPF_MAX_STACK_DEPTH and for events past OPF_MAX_EVENTS, and
 * return FALSE. */
gboolean opf_import_refuse_depth(GError **error);
gboolean opf_import_refuse_events(GError **error);

/* The module of code that is known only by its source file, which may be "". */
OpfModuleId opf_import_script_module(OpfImport *import, const char *path);

/* Adds a process with one thread, and returns the thread. `run` may be OPF_NONE. */
OpfThreadId opf_import_add_thread(OpfImport *import, OpfRunId run, const char *name, guint32 pid);

/* Adds a process that is named after `path`, for a format that has no threads. */
void opf_import_add_program(OpfImport *import, OpfRunId run, const char *path);

/* Returns the profile, with a warning if damage was noted. Damage that left no sample is an
 * error. */
OpfProfile *opf_import_finish(OpfImport *import, GError **error);
