#include "recorder/process/heap/python-keys.h"

typedef struct {
  guint64 key;
  OpfPythonStack *stack;
} Entry;

struct OpfPythonKeys {
  OpfPythonProcesses *pythons;
  OpfHeapHeader *shared;
  GHashTable *entries; /* by the place that the library has for their keys */
  gboolean has_told;
};

static void free_entry(gpointer data)
{
  g_free(((Entry *)data)->stack);
  g_free(data);
}

OpfPythonKeys *opf_python_keys_new(OpfPythonProcesses *pythons, OpfHeapHeader *shared)
{
  OpfPythonKeys *keys = g_new(OpfPythonKeys, 1);

  *keys = (OpfPythonKeys){pythons, shared, g_hash_table_new_full(NULL, NULL, NULL, free_entry)};
  return keys;
}

void opf_python_keys_free(OpfPythonKeys *keys)
{
  g_hash_table_unref(keys->entries);
  g_free(keys);
}

static void tell_layout(OpfPythonKeys *keys, guint32 process, const OpfPythonLayout *layout)
{
  OpfHeapPython python = {.process = (guint16)process, .kind = OPF_HEAP_PYTHON_UNREADABLE};

  if (layout) {
    python.kind =
        layout->has_records ? OPF_HEAP_PYTHON_WITH_RECORDS : OPF_HEAP_PYTHON_WITHOUT_RECORDS;
    python.thread_frame = (guint8)layout->thread_frame;
    python.record_frame = (guint8)layout->record_frame;
    python.frame_code = (guint8)layout->frame_code;
    python.frame_previous = (guint8)layout->frame_previous;
    python.frame_instruction = OPF_PY_FRAME_INSTRUCTION;
  }
  __atomic_store_n(&keys->shared->pythons[process % OPF_HEAP_PYTHONS].word, python.word,
                   __ATOMIC_RELEASE);
  keys->has_told = TRUE;
}

const OpfPythonStack *opf_python_keys_find(OpfPythonKeys *keys, const OpfHeapRecord *record)
{
  static const OpfPythonStack outside_python = {OPF_PYTHON_STACK_WHOLE};
  const OpfPythonLayout *layout = opf_python_processes_layout(keys->pythons, record->pid);
  gpointer place = GUINT_TO_POINTER(record->python_key % OPF_HEAP_PYTHON_KEYS);

  if (record->waits || (layout && !keys->has_told))
    tell_layout(keys, record->process, layout);
  if (!layout)
    return NULL;
  if (record->waits) {
    Entry read = {record->python_key,
                  opf_python_processes_read(keys->pythons, record->pid, record->tid, 0)};
    g_hash_table_insert(keys->entries, place, g_memdup2(&read, sizeof read));
    return read.stack;
  }
  const Entry *entry = record->python_key ? g_hash_table_lookup(keys->entries, place) : NULL;
  return entry && entry->key == record->python_key ? entry->stack : &outside_python;
}
