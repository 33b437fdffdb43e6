#include "python/codes.h"

#include "base/units.h"
#include "python/line-table.h"

#define MOST_REMEMBERED_BYTES (16 * OPF_MIB)
/* A check holds for a part of the time for which the object has been the same, up to a limit. */
#define TRUSTED_PART 8
#define LONGEST_TRUST (100 * OPF_NS_PER_MS)
/* Until a process is seen to replace code in place, one check in so many reads the names. */
#define CHECKS_PER_NAMES 8

/* The members that never change in a code object. */
typedef struct {
  guint64 type, name, file, line_table, n_instructions;
  guint32 first_line, first_traceable;
} Head;

typedef struct {
  OpfPythonCode code;
  guint64 address;
  Head head;
  guint64 loaded_at, checked_at;
  guint n_checks;
  guint64 instruction;              /* where its frame last was */
  gboolean runs_once, is_generated; /* both are freed early */
} Entry;

struct OpfPythonCodes {
  const OpfPythonLayout *layout;
  OpfPythonMemory *memory;
  OpfPythonNames *names;
  GHashTable *entries; /* by address */
  gsize size;
  guint64 code_type;
  gboolean replaces_in_place;
};

static void free_entry(gpointer data)
{
  Entry *entry = data;
  g_array_unref(entry->code.lines);
  g_free(entry);
}

OpfPythonCodes *opf_python_codes_new(const OpfPythonLayout *layout, OpfPythonMemory *memory,
                                     OpfPythonNames *names)
{
  OpfPythonCodes *codes = g_new(OpfPythonCodes, 1);

  *codes = (OpfPythonCodes){layout, memory, names,
                            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_entry)};
  return codes;
}

void opf_python_codes_free(OpfPythonCodes *codes)
{
  g_hash_table_unref(codes->entries);
  g_free(codes);
}

/* The type is known by its name, as a program that embeds Python may have moved its symbol. */
static gboolean is_code_type(OpfPythonCodes *codes, guint64 type)
{
  char name[sizeof "code"];

  if (type != codes->code_type &&
      opf_python_memory_copy(codes->memory,
                             opf_python_memory_pointer(codes->memory, type + OPF_PY_TYPE_NAME),
                             name, sizeof name) &&
      memcmp(name, "code", sizeof name) == 0)
    codes->code_type = type;
  return type != 0 && type == codes->code_type;
}

static gboolean read_head(OpfPythonCodes *codes, guint64 address, Head *head)
{
  guint8 bytes[OPF_PY_CODE_BYTES];

  if (!opf_python_memory_copy(codes->memory, address, bytes,
                              codes->layout->code_first_traceable + sizeof(guint32)))
    return FALSE;
  *head = (Head){opf_python_word(bytes, OPF_PY_OBJECT_TYPE),
                 opf_python_word(bytes, OPF_PY_CODE_NAME),
                 opf_python_word(bytes, OPF_PY_CODE_FILE),
                 opf_python_word(bytes, OPF_PY_CODE_LINE_TABLE),
                 opf_python_word(bytes, OPF_PY_OBJECT_LENGTH),
                 opf_python_int(bytes, codes->layout->code_first_line),
                 opf_python_int(bytes, codes->layout->code_first_traceable)};
  return is_code_type(codes, head->type);
}

static Entry *load(OpfPythonCodes *codes, guint64 address, const Head *head, const char *name,
                   const char *path, guint64 now)
{
  g_autoptr(GBytes) table = opf_python_memory_bytes(codes->memory, head->line_table);

  if (!table)
    return NULL;
  Entry *entry = g_new(Entry, 1);
  *entry = (Entry){
      .code = {opf_python_names_add(codes->names, name, path, head->first_line),
               opf_python_lines_decode(g_bytes_get_data(table, NULL), g_bytes_get_size(table),
                                       (gint32)head->first_line),
               head->n_instructions, head->first_traceable},
      .address = address,
      .head = *head,
      .loaded_at = now,
      .runs_once = g_str_equal(name, "<module>"),
      .is_generated = *path == '<' && !g_str_has_prefix(path, "<frozen "),
  };
  if (codes->size >= MOST_REMEMBERED_BYTES) {
    g_hash_table_remove_all(codes->entries);
    codes->size = 0;
  }
  codes->size += sizeof *entry + entry->code.lines->len * sizeof(OpfPythonLineRange);
  g_hash_table_replace(codes->entries, &entry->address, entry);
  return entry;
}

static gboolean needs_no_check(const Entry *entry, guint64 instruction, guint64 now)
{
  guint64 trust = MIN((entry->checked_at - entry->loaded_at) / TRUSTED_PART, LONGEST_TRUST);

  if (entry->is_generated || (entry->runs_once && instruction != entry->instruction))
    trust = 0;
  return now - entry->checked_at <= trust;
}

const OpfPythonCode *opf_python_codes_find(OpfPythonCodes *codes, guint64 address,
                                           guint64 instruction, guint64 now)
{
  Entry *entry = g_hash_table_lookup(codes->entries, &address);
  Head head;

  if (entry && needs_no_check(entry, instruction, now))
    return &entry->code;
  if (!read_head(codes, address, &head))
    return NULL;
  if (entry && memcmp(&entry->head, &head, sizeof head) != 0)
    entry = NULL;

  /* Python gives the next object of a size the memory of the last, so even the strings of a new
   * code object may be where those of the old one were. */
  if (!entry || entry->is_generated || entry->runs_once || codes->replaces_in_place ||
      ++entry->n_checks % CHECKS_PER_NAMES == 0) {
    g_autofree char *name = opf_python_memory_string(codes->memory, codes->layout, head.name);
    g_autofree char *path = opf_python_memory_string(codes->memory, codes->layout, head.file);
    if (!name || !path)
      return NULL;
    if (entry && (!g_str_equal(name, entry->code.function->name) ||
                  !g_str_equal(path, entry->code.function->path))) {
      codes->replaces_in_place |= !entry->is_generated && !entry->runs_once;
      entry = NULL;
    }
    if (!entry && !(entry = load(codes, address, &head, name, path, now)))
      return NULL;
  }
  entry->checked_at = now;
  entry->instruction = instruction;
  return &entry->code;
}
