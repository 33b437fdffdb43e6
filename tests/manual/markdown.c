/* Teachers write guides of their own, so any Markdown must give blocks that can be shown. */
#include "fuzz/markdown.h"
#include "fuzz/targets.h"

#define N_RANDOM_PAGES 1000
#define PIECES_IN_A_PAGE 40

/* A line for each block: its marker, its anchor or image, its link and its text. */
static char *describe(const char *text)
{
  g_autoptr(OpfMarkdown) page = opf_fuzz_load_markdown(text, strlen(text));
  GString *lines = g_string_new(NULL);

  for (guint i = 0; i < page->n_blocks; i++) {
    const OpfBlock *block = &page->blocks[i];
    const char *parts[] = {block->marker, block->target, block->link};
    for (gsize part = 0; part < G_N_ELEMENTS(parts); part++)
      if (parts[part])
        g_string_append_printf(lines, "(%s) ", parts[part]);
    g_string_append_printf(lines, "%s\n", block->text);
  }
  return g_string_free(lines, FALSE);
}

static void test_ordinary_files(void)
{
  static const char *const line_ends[] = {"\n", "\r\n", "\r"};
  g_auto(GStrv) lines =
      g_strsplit("# What's `new`?\n\n<!-- hidden -->\n\nOne\n&lt;two&gt; caf\xe9\n\n"
                 "3. [a](b.md)\n4. ![c](d.png)\n   - e\n\n"
                 "| f |\n| --- |\n| `g\\|h` |\n\n```\ni\n  j\n```",
                 "\n", -1);

  for (gsize i = 0; i < G_N_ELEMENTS(line_ends); i++) {
    g_autofree char *body = g_strjoinv(line_ends[i], lines);
    g_autofree char *text = g_strconcat(i > 0 ? "\xef\xbb\xbf" : "", body, NULL);
    g_autofree char *found = describe(text);
    g_assert_cmpstr(found, ==,
                    "(whats-new) What's new?\nOne <two> caf\uFFFD\n(3.) (b.md) a\n(4.) (d.png) c\n"
                    "(•) e\nf\ng|h\ni\n  j\n");
  }
}

static void test_random_pages(void)
{
  static const char *const pieces[] = {
      "\n",    "\n\n",       "\n# ",    "\n- ",    "\n1. ",
      "\n> ",  "\n  ",       "\n```\n", "\n---\n", "\n|a|b|\n|-|-|\n",
      "|",     "*",          "**",      "`",       "[",
      "![",    "](x'\".md)", "<b>",     "<",       "&",
      "&amp;", "&#1;",       "&bad;",   "\\",      " ",
      "é",     "\xff",       "%s",      "word",    "](",
      ")",     "&#13;",
  };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (int i = 0; i < N_RANDOM_PAGES; i++) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int piece = 0; piece < PIECES_IN_A_PAGE; piece++)
      g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    opf_fuzz_markdown((const guint8 *)text->str, text->len);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/markdown/ordinary-files", test_ordinary_files);
  g_test_add_func("/markdown/random-pages", test_random_pages);
  return g_test_run();
}
