#include "recorder/process/heap/escapes.h"

#include <link.h>

#include "symbols/elf/sections.h"

/* A build may run hundreds of such programs. */
#define MOST_NOTICES 5

/* A program has loaded its libraries by then. */
#define TIME_TO_START ((gint64)G_USEC_PER_SEC / 2)

typedef struct {
  char *path;
  gint64 added_at;
} Silent;

struct OpfEscapes {
  OpfRunState *run;
  GHashTable *reasons; /* by path; NULL for a program that has none */
  GHashTable *silent;  /* by pid, the programs that should report and have not yet */
  GHashTable *named;   /* the programs that have a notice */
};

static void free_silent(gpointer data)
{
  g_free(((Silent *)data)->path);
  g_free(data);
}

OpfEscapes *opf_escapes_new(OpfRunState *run)
{
  OpfEscapes *escapes = g_new(OpfEscapes, 1);

  *escapes = (OpfEscapes){run, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          g_hash_table_new_full(NULL, NULL, NULL, free_silent),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  return escapes;
}

void opf_escapes_free(OpfEscapes *escapes)
{
  g_hash_table_unref(escapes->reasons);
  g_hash_table_unref(escapes->silent);
  g_hash_table_unref(escapes->named);
  g_free(escapes);
}

static gboolean has_sanitizer(const OpfBinary *binary)
{
  static const char *const signs[] = {"libasan.so",       "libhwasan.so",
                                      "liblsan.so",       "libtsan.so",
                                      "libclang_rt.asan", "__sanitizer_get_allocated_size"};
  const OpfSection *names = opf_binary_section(binary, ".dynstr");

  for (gsize i = 0; names && i < G_N_ELEMENTS(signs); i++)
    if (memmem(names->data, names->size, signs[i], strlen(signs[i])))
      return TRUE;
  return FALSE;
}

gboolean opf_escapes_is_sanitized(const char *path)
{
  g_autoptr(OpfBinary) binary = opf_binary_open(path, NULL, NULL);
  return binary && has_sanitizer(binary);
}

/* A program's own functions come before those of any preloaded library. */
static gboolean defines_malloc(const OpfBinary *binary)
{
  const OpfSection *symbols = opf_binary_section(binary, ".dynsym");
  const OpfSection *names = opf_binary_section(binary, ".dynstr");
  OpfCursor table =
      symbols && names ? opf_cursor(symbols->data, symbols->size) : opf_cursor(NULL, 0);

  for (ElfW(Sym) symbol; opf_cursor_left(&table) >= sizeof symbol;) {
    opf_cursor_copy(&table, &symbol, sizeof symbol);
    if (symbol.st_shndx != SHN_UNDEF &&
        g_str_equal(opf_section_string(names, symbol.st_name), "malloc"))
      return TRUE;
  }
  return FALSE;
}

static gboolean is_loader(const OpfBinary *binary)
{
  g_autofree char *name = g_path_get_basename(opf_binary_path(binary));
  return g_str_has_prefix(name, "ld-") || g_str_has_prefix(name, "ld64.so");
}

/* The format of a notice, or NULL. */
static const char *find_reason(const char *path)
{
  g_autoptr(OpfBinary) binary = opf_binary_open(path, NULL, NULL);

  if (!binary || is_loader(binary))
    return NULL;
  if (opf_binary_section(binary, ".go.buildinfo") || opf_binary_section(binary, ".note.go.buildid"))
    return "heap-unseen/go %s";
  if (!opf_binary_segment(binary, PT_INTERP))
    return "heap-unseen/static %s";
  if (opf_binary_machine(binary) != opf_local_machine() ||
      opf_binary_address_size(binary) != sizeof(void *))
    return "heap-unseen/machine %s";
  if (has_sanitizer(binary))
    return "heap-unseen/sanitizer %s";
  return defines_malloc(binary) ? "heap-unseen/built-in %s" : NULL;
}

static void give_reason(OpfEscapes *escapes, const char *path, const char *format)
{
  g_autofree char *name = g_filename_display_basename(path);

  if (g_hash_table_size(escapes->named) < MOST_NOTICES &&
      g_hash_table_add(escapes->named, g_strdup(path)))
    opf_control_notice(escapes->run->control, escapes->run->builder, path, format, name);
}

void opf_escapes_add_program(OpfEscapes *escapes, guint32 pid, const char *path)
{
  gpointer reason;

  if (!g_hash_table_lookup_extended(escapes->reasons, path, NULL, &reason))
    g_hash_table_insert(escapes->reasons, g_strdup(path), reason = (gpointer)find_reason(path));
  if (reason)
    give_reason(escapes, path, reason);
  else
    g_hash_table_insert(
        escapes->silent, GUINT_TO_POINTER(pid),
        g_memdup2(&(Silent){g_strdup(path), g_get_monotonic_time()}, sizeof(Silent)));
}

void opf_escapes_note_report(OpfEscapes *escapes, guint32 pid)
{
  g_hash_table_remove(escapes->silent, GUINT_TO_POINTER(pid));
}

void opf_escapes_end_program(OpfEscapes *escapes, guint32 pid)
{
  const Silent *silent = g_hash_table_lookup(escapes->silent, GUINT_TO_POINTER(pid));

  if (silent)
    give_reason(escapes, silent->path, "heap-unseen/shielded %s");
  opf_escapes_note_report(escapes, pid);
}

void opf_escapes_finish(OpfEscapes *escapes)
{
  GHashTableIter iterator;
  const Silent *silent;

  g_hash_table_iter_init(&iterator, escapes->silent);
  while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&silent))
    if (g_get_monotonic_time() - silent->added_at > TIME_TO_START)
      give_reason(escapes, silent->path, "heap-unseen/shielded %s");
}
