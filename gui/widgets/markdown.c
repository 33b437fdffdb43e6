#include "widgets/markdown.h"

#include "base/encoding.h"
#include "base/translation.h"
#include "widgets/markdown-parser.h"

/* The anchor that code forges make: "What's `new`?" gives "whats-new". */
static char *make_anchor(const char *heading)
{
  GString *anchor = g_string_new(NULL);

  for (const char *at = heading; *at; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (g_unichar_isalnum(c) || c == '-' || c == '_' || c == ' ')
      g_string_append_unichar(anchor, c == ' ' ? '-' : g_unichar_tolower(c));
  }
  return g_string_free(anchor, FALSE);
}

static guint next_heading(const OpfMarkdown *page, guint from)
{
  while (from < page->n_blocks && page->blocks[from].kind != OPF_BLOCK_HEADING)
    from++;
  return from;
}

/* A translation has the headings of its original, in the same order. */
static void name_headings(OpfMarkdown *page, const OpfMarkdown *original)
{
  guint own = next_heading(page, 0), theirs = next_heading(original, 0);

  page->title = own < page->n_blocks ? page->blocks[own].text : "";
  while (own < page->n_blocks && theirs < original->n_blocks) {
    page->blocks[own].target = make_anchor(original->blocks[theirs].text);
    own = next_heading(page, own + 1);
    theirs = next_heading(original, theirs + 1);
  }
}

static OpfMarkdown *read_page(GFile *file, GError **error)
{
  g_autoptr(GBytes) bytes = g_file_load_bytes(file, NULL, NULL, error);
  if (!bytes)
    return NULL;

  g_autoptr(GBytes) decoded = opf_decode_text(bytes);
  gsize size, n_blocks;
  const char *data = g_bytes_get_data(decoded, &size);
  g_autofree char *text = g_utf8_make_valid(data ?: "", (gssize)size);
  g_autoptr(GArray) blocks = opf_markdown_parse(text);
  OpfMarkdown *page = g_rc_box_new0(OpfMarkdown);
  page->file = g_object_ref(file);
  page->blocks = g_array_steal(blocks, &n_blocks);
  page->n_blocks = (guint)n_blocks;
  return page;
}

OpfMarkdown *opf_markdown_load(GFile *original, GError **error)
{
  g_autoptr(OpfMarkdown) english = read_page(original, error);
  if (!english)
    return NULL;

  g_autofree char *uri = g_file_get_uri(original);
  g_autofree char *found = opf_translation_find(uri);
  g_autoptr(GFile) file = g_file_new_for_uri(found);
  OpfMarkdown *translation = g_str_equal(uri, found) ? NULL : read_page(file, NULL);
  OpfMarkdown *page = translation ? translation : opf_markdown_ref(english);

  page->is_translated = translation != NULL;
  name_headings(page, english);
  return page;
}

OpfMarkdown *opf_markdown_ref(OpfMarkdown *page)
{
  return g_rc_box_acquire(page);
}

static void clear_page(gpointer data)
{
  OpfMarkdown *page = data;

  for (guint i = 0; i < page->n_blocks; i++) {
    g_free(page->blocks[i].text);
    g_free(page->blocks[i].markup);
    g_free(page->blocks[i].target);
    g_free(page->blocks[i].link);
    g_free(page->blocks[i].marker);
  }
  g_free(page->blocks);
  g_object_unref(page->file);
}

void opf_markdown_unref(OpfMarkdown *page)
{
  g_rc_box_release_full(page, clear_page);
}

guint opf_markdown_find_anchor(const OpfMarkdown *page, const char *anchor)
{
  for (guint i = next_heading(page, 0); i < page->n_blocks; i = next_heading(page, i + 1))
    if (g_strcmp0(page->blocks[i].target, anchor) == 0)
      return i;
  return 0;
}
