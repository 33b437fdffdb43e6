/* What one or more files of Callgrind say, with the costs of equal places added up. Strings are
 * interned, so equal ones have one address, and are "" if unknown. */
#pragma once

#include "model/rows.h"

/* A thread of one program. Valgrind numbers threads from 1, and 0 stands for all. */
typedef struct {
  const char *command;
  guint32 pid, thread;
} OpfCallgrindTask;

/* A function of a task. With --separate-callers it has one for each chain of callers, and the name
 * holds that chain: "leaf'caller'main". */
typedef struct {
  const char *object, *file, *name;
  guint32 task;
  guint32 index;
} OpfCallgrindContext;

/* The code at one place of a context, or the calls from there to another. */
typedef struct {
  guint64 address; /* or OPF_NO_ADDRESS */
  const char *file;
  guint32 line;
  guint32 context;
  guint32 callee; /* or OPF_NONE */
  guint32 index;
  double n_calls;
} OpfCallgrindEntry;

typedef struct {
  guint32 entry;
  double weight; /* of calls, with all that they led to */
} OpfCallgrindCost;

typedef struct {
  const char *name;
  const char *long_name;
  GArray *costs; /* of OpfCallgrindCost */
  OpfIdMap cost_indexes;
  double total; /* without calls */
} OpfCallgrindColumn;

typedef struct {
  GPtrArray *tasks, *contexts, *entries, *columns;
  const char *creator;
  const char *caches[3]; /* as in "D1=32768,8,64" */
  gboolean has_negative_costs;

  GStringChunk *strings;
  GHashTable *task_indexes, *known_contexts, *known_entries;
} OpfCallgrindDump;

OpfCallgrindDump *opf_callgrind_dump_new(void);
void opf_callgrind_dump_free(OpfCallgrindDump *dump);

const char *opf_callgrind_dump_string(OpfCallgrindDump *dump, const char *text);

/* These find or add. The last returns NULL past OPF_MAX_CALLGRIND_EVENTS. */
guint32 opf_callgrind_dump_task(OpfCallgrindDump *dump, OpfCallgrindTask task);
guint32 opf_callgrind_dump_context(OpfCallgrindDump *dump, OpfCallgrindContext context);
OpfCallgrindEntry *opf_callgrind_dump_entry(OpfCallgrindDump *dump, OpfCallgrindEntry entry);
OpfCallgrindColumn *opf_callgrind_dump_column(OpfCallgrindDump *dump, const char *name);

/* NULL if there is none. */
OpfCallgrindColumn *opf_callgrind_dump_find_column(const OpfCallgrindDump *dump, const char *name);

void opf_callgrind_column_add(OpfCallgrindColumn *column, const OpfCallgrindEntry *entry,
                              double weight);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCallgrindDump, opf_callgrind_dump_free)
