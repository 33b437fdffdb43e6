#include "config.h"

#include "base/catalogues.h"

#include <libintl.h>
#include <string.h>

/* A .mo file begins with these 32-bit words. Each of its two tables has a length and an offset for
 * each message, whose plural forms are separated by zero bytes. */
enum {
  MAGIC,
  REVISION,
  N_MESSAGES,
  SOURCE_TABLE,
  TRANSLATION_TABLE
};
#define MO_MAGIC 0x950412deU
#define CONTEXT_END '\004'

typedef struct {
  const char *bytes;
  gsize size;
} Catalogue;

/* 0 beyond the end. */
static gsize word_at(Catalogue file, gsize offset)
{
  guint32 word = 0;

  if (file.size >= sizeof word && offset <= file.size - sizeof word)
    memcpy(&word, file.bytes + offset, sizeof word);
  return word;
}

static gsize header_word(Catalogue file, gsize index)
{
  return word_at(file, index * sizeof(guint32));
}

/* The forms of one message, up to `end`. NULL if they do not lie within the file. */
static const char *find_forms(Catalogue file, gsize table, gsize index, const char **end)
{
  gsize row = header_word(file, table) + index * 2 * sizeof(guint32);
  gsize length = word_at(file, row), offset = word_at(file, row + sizeof(guint32));

  if (length == 0 || offset >= file.size || length >= file.size - offset ||
      file.bytes[offset + length] != '\0')
    return NULL;
  *end = file.bytes + offset + length;
  return file.bytes + offset;
}

static void add_forms(GArray *entries, OpfCatalogueEntry entry, const char *form, const char *end)
{
  for (; form < end; form += strlen(form) + 1) {
    entry.wording = form;
    g_array_append_val(entries, entry);
  }
}

/* Every catalogue has the English wordings. `seen` has the messages whose are listed. */
static void add_catalogue(GArray *entries, GHashTable *seen, Catalogue file)
{
  gsize n_messages = MIN(header_word(file, N_MESSAGES), file.size);

  for (gsize i = 0; header_word(file, MAGIC) == MO_MAGIC && i < n_messages; i++) {
    const char *source_end, *translation_end;
    const char *source = find_forms(file, SOURCE_TABLE, i, &source_end);
    const char *translation = find_forms(file, TRANSLATION_TABLE, i, &translation_end);
    if (!source || !translation || strchr(source, CONTEXT_END))
      continue;

    const char *plural = source + strlen(source) + 1;
    OpfCatalogueEntry entry = {source, plural < source_end ? plural : NULL};
    if (g_hash_table_add(seen, (gpointer)source))
      add_forms(entries, entry, source, source_end);
    add_forms(entries, entry, translation, translation_end);
  }
}

static gpointer read_all(gpointer unused)
{
  static GSList *files; /* the entries point into them */
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(OpfCatalogueEntry));
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  const char *folder = bindtextdomain(GETTEXT_PACKAGE, NULL);
  g_autoptr(GDir) languages = folder ? g_dir_open(folder, 0, NULL) : NULL;
  const char *language;

  while (languages && (language = g_dir_read_name(languages))) {
    g_autofree char *path =
        g_build_filename(folder, language, "LC_MESSAGES", GETTEXT_PACKAGE ".mo", NULL);
    char *bytes;
    gsize size;
    if (g_file_get_contents(path, &bytes, &size, NULL)) {
      files = g_slist_prepend(files, bytes);
      add_catalogue(entries, seen, (Catalogue){bytes, size});
    }
  }
  return entries;
}

const GArray *opf_catalogues_read(void)
{
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, read_all, NULL);
}
