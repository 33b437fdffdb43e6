#include "formats/callgrind/dump.h"

#include "base/limits.h"

static guint hash_words(guint64 first, guint64 second, guint64 third, guint64 fourth)
{
  return (guint)opf_hash_mix(opf_hash_mix(opf_hash_mix(opf_hash_mix(first) + second) + third) +
                             fourth);
}

static guint hash_task(gconstpointer data)
{
  const OpfCallgrindTask *task = data;
  return hash_words((guintptr)task->command, task->pid, task->thread, 0);
}

static gboolean tasks_are_equal(gconstpointer first, gconstpointer second)
{
  const OpfCallgrindTask *a = first, *b = second;
  return a->command == b->command && a->pid == b->pid && a->thread == b->thread;
}

static guint hash_context(gconstpointer data)
{
  const OpfCallgrindContext *context = data;
  return hash_words((guintptr)context->object, (guintptr)context->file, (guintptr)context->name,
                    context->task);
}

static gboolean contexts_are_equal(gconstpointer first, gconstpointer second)
{
  const OpfCallgrindContext *a = first, *b = second;
  return a->object == b->object && a->file == b->file && a->name == b->name && a->task == b->task;
}

static guint hash_entry(gconstpointer data)
{
  const OpfCallgrindEntry *entry = data;
  return hash_words(entry->address, (guintptr)entry->file, entry->line,
                    opf_id_pair(entry->context, entry->callee));
}

static gboolean entries_are_equal(gconstpointer first, gconstpointer second)
{
  const OpfCallgrindEntry *a = first, *b = second;
  return a->address == b->address && a->file == b->file && a->line == b->line &&
         a->context == b->context && a->callee == b->callee;
}

static void free_column(gpointer data)
{
  g_autofree OpfCallgrindColumn *column = data;

  g_array_unref(column->costs);
  opf_id_map_clear(&column->cost_indexes);
}

OpfCallgrindDump *opf_callgrind_dump_new(void)
{
  OpfCallgrindDump dump = {.tasks = g_ptr_array_new_with_free_func(g_free),
                           .contexts = g_ptr_array_new_with_free_func(g_free),
                           .entries = g_ptr_array_new_with_free_func(g_free),
                           .columns = g_ptr_array_new_with_free_func(free_column),
                           .creator = "",
                           .caches = {"", "", ""},
                           .strings = g_string_chunk_new(64 * OPF_KIB),
                           .task_indexes = g_hash_table_new(hash_task, tasks_are_equal),
                           .known_contexts = g_hash_table_new(hash_context, contexts_are_equal),
                           .known_entries = g_hash_table_new(hash_entry, entries_are_equal)};
  return g_memdup2(&dump, sizeof dump);
}

void opf_callgrind_dump_free(OpfCallgrindDump *dump)
{
  g_hash_table_unref(dump->task_indexes);
  g_hash_table_unref(dump->known_contexts);
  g_hash_table_unref(dump->known_entries);
  g_ptr_array_unref(dump->tasks);
  g_ptr_array_unref(dump->contexts);
  g_ptr_array_unref(dump->entries);
  g_ptr_array_unref(dump->columns);
  g_string_chunk_free(dump->strings);
  g_free(dump);
}

const char *opf_callgrind_dump_string(OpfCallgrindDump *dump, const char *text)
{
  return g_string_chunk_insert_const(dump->strings, text);
}

guint32 opf_callgrind_dump_task(OpfCallgrindDump *dump, OpfCallgrindTask task)
{
  gpointer index;

  if (g_hash_table_lookup_extended(dump->task_indexes, &task, NULL, &index))
    return GPOINTER_TO_UINT(index);
  OpfCallgrindTask *copy = g_memdup2(&task, sizeof task);
  g_hash_table_insert(dump->task_indexes, copy, GUINT_TO_POINTER(dump->tasks->len));
  g_ptr_array_add(dump->tasks, copy);
  return dump->tasks->len - 1;
}

guint32 opf_callgrind_dump_context(OpfCallgrindDump *dump, OpfCallgrindContext context)
{
  OpfCallgrindContext *known = g_hash_table_lookup(dump->known_contexts, &context);

  if (known)
    return known->index;
  context.index = dump->contexts->len;
  known = g_memdup2(&context, sizeof context);
  g_hash_table_add(dump->known_contexts, known);
  g_ptr_array_add(dump->contexts, known);
  return context.index;
}

OpfCallgrindEntry *opf_callgrind_dump_entry(OpfCallgrindDump *dump, OpfCallgrindEntry entry)
{
  OpfCallgrindEntry *known = g_hash_table_lookup(dump->known_entries, &entry);

  if (known)
    return known;
  entry.index = dump->entries->len;
  known = g_memdup2(&entry, sizeof entry);
  g_hash_table_add(dump->known_entries, known);
  g_ptr_array_add(dump->entries, known);
  return known;
}

OpfCallgrindColumn *opf_callgrind_dump_find_column(const OpfCallgrindDump *dump, const char *name)
{
  for (guint i = 0; i < dump->columns->len; i++)
    if (g_str_equal(((const OpfCallgrindColumn *)dump->columns->pdata[i])->name, name))
      return dump->columns->pdata[i];
  return NULL;
}

OpfCallgrindColumn *opf_callgrind_dump_column(OpfCallgrindDump *dump, const char *name)
{
  OpfCallgrindColumn *column = opf_callgrind_dump_find_column(dump, name);

  if (column || dump->columns->len == OPF_MAX_CALLGRIND_EVENTS)
    return column;
  column = g_new(OpfCallgrindColumn, 1);
  *column = (OpfCallgrindColumn){opf_callgrind_dump_string(dump, name), "",
                                 g_array_new(FALSE, FALSE, sizeof(OpfCallgrindCost))};
  g_ptr_array_add(dump->columns, column);
  return column;
}

void opf_callgrind_column_add(OpfCallgrindColumn *column, const OpfCallgrindEntry *entry,
                              double weight)
{
  guint32 index = opf_id_map_get(&column->cost_indexes, entry->index);

  if (index == OPF_NONE) {
    index = column->costs->len;
    opf_id_map_set(&column->cost_indexes, entry->index, index);
    g_array_append_vals(column->costs, &(OpfCallgrindCost){entry->index}, 1);
  }
  g_array_index(column->costs, OpfCallgrindCost, index).weight += weight;
  if (entry->callee == OPF_NONE)
    column->total += weight;
}
