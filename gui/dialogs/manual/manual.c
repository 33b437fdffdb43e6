#include "dialogs/manual/manual.h"

#include "widgets/view.h"

#define CONTENTS "index.md"
/* What a word counts for, by where it is found. */
enum {
  IN_TEXT = 1,
  IN_TITLE = 2,
  IN_HEADING = 4
};

static void add_page(GArray *pages, OpfManualPage page)
{
  g_autofree char *uri = g_strconcat("resource://" OPF_RESOURCE("manual/"), page.name, NULL);
  g_autoptr(GFile) file = g_file_new_for_uri(uri);
  g_autoptr(GError) error = NULL;

  page.text = opf_markdown_load(file, &error);
  if (!page.text) {
    g_warning("%s", error->message);
    return;
  }
  page.title = page.title ? page.title : page.text->title;
  g_array_append_val(pages, page);
}

OpfManual *opf_manual_new(void)
{
  GArray *pages = g_array_new(FALSE, FALSE, sizeof(OpfManualPage));
  OpfManual *manual = g_new(OpfManual, 1);
  const char *part = NULL;

  add_page(pages, (OpfManualPage){CONTENTS});
  const OpfMarkdown *contents = g_array_index(pages, OpfManualPage, 0).text;
  for (guint i = 0; i < contents->n_blocks; i++) {
    const OpfBlock *block = &contents->blocks[i];
    if (block->kind == OPF_BLOCK_HEADING)
      part = block->text;
    else if (block->kind == OPF_BLOCK_CELL && block->column == 0 && block->link)
      add_page(pages, (OpfManualPage){block->link, block->text, part});
  }
  manual->n_pages = pages->len;
  manual->pages = (OpfManualPage *)g_array_free(pages, FALSE);
  return manual;
}

void opf_manual_free(OpfManual *manual)
{
  for (guint i = 0; i < manual->n_pages; i++)
    opf_markdown_unref(manual->pages[i].text);
  g_free(manual->pages);
  g_free(manual);
}

OpfManualPlace opf_manual_resolve(const OpfManual *manual, const char *link)
{
  const char *hash = strchrnul(link, '#');
  g_autofree char *name = g_strndup(link, (gsize)(hash - link));

  for (guint i = 0; i < manual->n_pages; i++) {
    const OpfManualPage *page = &manual->pages[i];
    if (g_str_equal(page->name, name))
      return (OpfManualPlace){page, *hash ? opf_markdown_find_anchor(page->text, hash + 1) : 0};
  }
  return (OpfManualPlace){manual->pages};
}

/* A regular expression for each word. */
static GStrv escape_words(const char *query)
{
  g_auto(GStrv) words = g_regex_split_simple("\\s+", query, 0, 0);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

  for (char **word = words; *word; word++) {
    g_autofree char *escaped = g_regex_escape_string(*word, -1);
    if (*escaped)
      g_strv_builder_add(builder, escaped);
  }
  return g_strv_builder_end(builder);
}

GRegex *opf_manual_new_pattern(const char *query)
{
  g_auto(GStrv) words = escape_words(query);
  g_autofree char *any = g_strjoinv("|", words);
  return *any ? g_regex_new(any, G_REGEX_CASELESS, 0, NULL) : NULL;
}

static guint count_words(const GPtrArray *words, const char *text)
{
  guint count = 0;
  for (guint i = 0; i < words->len; i++)
    count += g_regex_match(words->pdata[i], text, 0, NULL) != FALSE;
  return count;
}

/* Scores the section in blocks `start` to `end`. The score is 0 if it lacks a word. */
static OpfManualMatch match_section(const OpfManualPage *page, guint start, guint end,
                                    const GPtrArray *words)
{
  const OpfBlock *blocks = page->text->blocks;
  OpfManualMatch match = {{page, start}, blocks[start].text};
  g_autoptr(GString) all = g_string_new(page->title);
  guint most = 0;

  for (guint i = start; i < end; i++) {
    guint count = count_words(words, blocks[i].text);
    if (count > most) {
      most = count;
      match.place.block = i;
    }
    g_string_append_printf(all, "\n%s", blocks[i].text);
  }
  if (most > 0 && count_words(words, all->str) == words->len)
    match.score = IN_TEXT * most + IN_TITLE * count_words(words, page->title) +
                  IN_HEADING * count_words(words, match.heading);
  return match;
}

static void search_page(const OpfManualPage *page, const GPtrArray *words, GArray *matches)
{
  guint start = 0;

  for (guint end = 1; end <= page->text->n_blocks; end++) {
    if (end < page->text->n_blocks && page->text->blocks[end].kind != OPF_BLOCK_HEADING)
      continue;
    OpfManualMatch match = match_section(page, start, end, words);
    if (match.score > 0)
      g_array_append_val(matches, match);
    start = end;
  }
}

static int by_score(gconstpointer a, gconstpointer b)
{
  return (int)((const OpfManualMatch *)b)->score - (int)((const OpfManualMatch *)a)->score;
}

GArray *opf_manual_search(const OpfManual *manual, const char *query)
{
  GArray *matches = g_array_new(FALSE, FALSE, sizeof(OpfManualMatch));
  g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
  g_auto(GStrv) escaped = escape_words(query);

  for (char **word = escaped; *word; word++) {
    GRegex *pattern = g_regex_new(*word, G_REGEX_CASELESS, 0, NULL);
    if (!pattern) /* far longer than any word of ours */
      return matches;
    g_ptr_array_add(words, pattern);
  }
  /* The contents only repeat what the pages say. */
  for (guint i = 1; i < manual->n_pages; i++)
    search_page(&manual->pages[i], words, matches);
  g_array_sort(matches, by_score);
  return matches;
}
