/* A Markdown page as a flat list of blocks, ready to be shown or searched. */
#pragma once

#include <gio/gio.h>

typedef enum {
  OPF_BLOCK_PARAGRAPH,
  OPF_BLOCK_HEADING,
  OPF_BLOCK_CODE,
  OPF_BLOCK_IMAGE,
  OPF_BLOCK_CELL, /* a table is a run of cells that starts at row 0, column 0 */
  OPF_BLOCK_RULE,
} OpfBlockKind;

typedef struct {
  OpfBlockKind kind;
  char *text;   /* plain; of an image, its description */
  char *markup; /* the same for a GtkLabel, with styles and links */
  char *target; /* a heading's anchor, or an image's address */
  char *link;   /* where its first link leads, or NULL */
  char *marker; /* the bullet or number, if the block starts an item of a list */
  guint level;  /* of a heading, from 1 */
  guint depth;  /* how many lists it is in */
  gboolean is_quoted;
  int row, column;
  float alignment; /* of a cell: 0 is left and 1 is right */
} OpfBlock;

typedef struct {
  GFile *file;       /* the one that was read */
  const char *title; /* the first heading, or empty */
  gboolean is_translated;
  OpfBlock *blocks;
  guint n_blocks;
} OpfMarkdown;

/* Reads the English page `original`, or its translation if the user's language has one. Anchors are
 * those of the original either way, so one link serves all languages. Raw HTML is left out. */
OpfMarkdown *opf_markdown_load(GFile *original, GError **error);

OpfMarkdown *opf_markdown_ref(OpfMarkdown *page);
void opf_markdown_unref(OpfMarkdown *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfMarkdown, opf_markdown_unref)

/* The index of the heading with this anchor. It is 0, the top, if there is none. */
guint opf_markdown_find_anchor(const OpfMarkdown *page, const char *anchor);
