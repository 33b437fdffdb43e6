/* The target for a lab's guide. Teachers write their own, so any text must give blocks that can be
 * shown. */
#include "fuzz/markdown.h"

#include <pango/pango.h>

#include "fuzz/targets.h"

static void check_block(const OpfBlock *block, const OpfBlock *previous, const GRegex *link_tags)
{
  /* Links are GTK's addition to Pango's markup. */
  g_autofree char *markup = g_regex_replace(link_tags, block->markup, -1, 0, "<\\1span>", 0, NULL);
  g_autofree char *shown = NULL;
  g_autoptr(GError) error = NULL;
  g_autofree char *text = g_strchomp(g_strdup(block->text));

  pango_parse_markup(markup, -1, 0, NULL, &shown, NULL, &error);
  g_assert_no_error(error);
  g_assert_cmpstr(g_strchomp(shown), ==, text);
  if (block->kind == OPF_BLOCK_HEADING)
    g_assert_true(block->level >= 1 && block->target);
  if (block->kind == OPF_BLOCK_CELL && (block->row != 0 || block->column != 0))
    g_assert_true(previous && previous->kind == OPF_BLOCK_CELL);
}

OpfMarkdown *opf_fuzz_load_markdown(const void *data, gsize size)
{
  g_autoptr(GFileIOStream) stream = NULL;
  g_autoptr(GFile) file = g_file_new_tmp("opflame-XXXXXX.md", &stream, NULL);

  g_assert_true(g_output_stream_write_all(g_io_stream_get_output_stream(G_IO_STREAM(stream)), data,
                                          size, NULL, NULL, NULL));
  OpfMarkdown *page = opf_markdown_load(file, NULL);
  g_file_delete(file, NULL, NULL);
  g_assert_nonnull(page);
  return page;
}

void opf_fuzz_markdown(const guint8 *data, gsize size)
{
  g_autoptr(GRegex) link_tags = g_regex_new("<(/?)a( href='[^']*')?>", 0, 0, NULL);
  g_autoptr(OpfMarkdown) page = opf_fuzz_load_markdown(data, size);

  for (guint block = 0; block < page->n_blocks; block++)
    check_block(&page->blocks[block], block ? &page->blocks[block - 1] : NULL, link_tags);
}
