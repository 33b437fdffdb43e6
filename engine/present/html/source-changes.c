/* Shows the edits between the source that the baseline holds and the source that the run holds. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>

#include "base/limits.h"
#include "query/names.h"

#define CONTEXT_LINES 3

typedef enum {
  KEPT,
  REMOVED,
  ADDED,
} Fate;

typedef struct {
  Fate fate;
  guint32 number; /* in the later text, unless it was removed */
  const char *text;
} Row;

/* The lines from `first` up to `end` of a text. */
typedef struct {
  GStrv lines;
  guint32 first, end;
} Span;

static void take_line(GArray *rows, Fate fate, Span *span)
{
  Row row = {fate, span->first + 1, span->lines[span->first]};

  span->first++;
  g_array_append_val(rows, row);
}

/* At [i * (n_new + 1) + k], how many lines the spans have in common from lines i and k on. */
static guint16 *count_common_lines(Span old, Span new)
{
  gsize n_old = old.end - old.first, n_new = new.end - new.first, width = n_new + 1;
  guint16 *common = g_new0(guint16, (n_old + 1) * width);

  for (gsize i = n_old; i-- > 0;)
    for (gsize k = n_new; k-- > 0;)
      common[i * width + k] = g_str_equal(old.lines[old.first + i], new.lines[new.first + k])
                                  ? common[(i + 1) * width + k + 1] + 1
                                  : MAX(common[(i + 1) * width + k], common[i * width + k + 1]);
  return common;
}

static void add_edits(GArray *rows, Span old, Span new)
{
  g_autofree guint16 *common = count_common_lines(old, new);
  gsize width = new.end - new.first + 1, at = 0;

  while (old.first < old.end || new.first < new.end) {
    gboolean has_both = old.first < old.end && new.first < new.end;
    if (has_both && g_str_equal(old.lines[old.first], new.lines[new.first])) {
      take_line(rows, KEPT, &new);
      old.first++;
      at += width + 1;
    } else if (has_both ? common[at + width] >= common[at + 1] : old.first < old.end) {
      take_line(rows, REMOVED, &old);
      at += width;
    } else {
      take_line(rows, ADDED, &new);
      at++;
    }
  }
}

/* Narrows both spans to the lines between the first edit and the last, with some around them. */
static void trim(Span *old, Span *new)
{
  guint32 shorter = MIN(old->end, new->end), head = 0, tail = 0;

  while (head < shorter && g_str_equal(old->lines[head], new->lines[head]))
    head++;
  while (head + tail < shorter &&
         g_str_equal(old->lines[old->end - tail - 1], new->lines[new->end - tail - 1]))
    tail++;
  old->first = new->first = head - MIN(head, CONTEXT_LINES);
  old->end -= tail - MIN(tail, CONTEXT_LINES);
  new->end -= tail - MIN(tail, CONTEXT_LINES);
}

static gboolean is_near_edit(const GArray *rows, guint index)
{
  for (guint i = index - MIN(index, CONTEXT_LINES); i <= index + CONTEXT_LINES && i < rows->len;
       i++)
    if (g_array_index(rows, Row, i).fate != KEPT)
      return TRUE;
  return FALSE;
}

static void write_edits(Span old, Span new, FILE *stream)
{
  static const char *const starts[] = {
      [KEPT] = "<tr><td class=\"sign\"></td>",
      [REMOVED] = "<tr class=\"removed\"><td class=\"sign\">−</td>",
      [ADDED] = "<tr class=\"added\"><td class=\"sign\">+</td>",
  };
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));

  add_edits(rows, old, new);
  fputs("<table>\n", stream);
  for (guint i = 0; i < rows->len; i++) {
    const Row *row = &g_array_index(rows, Row, i);
    if (is_near_edit(rows, i)) {
      fputs(starts[row->fate], stream);
      opf_html_end_source_row(stream, row->number, row->text);
    } else if (i > 0 && is_near_edit(rows, i - 1)) {
      opf_html_source_gap(stream);
    }
  }
  fputs("</table>", stream);
}

static void write_file(const char *name, GStrv old_lines, GStrv new_lines, FILE *stream)
{
  Span old = {old_lines, 0, g_strv_length(old_lines)};
  Span new = {new_lines, 0, g_strv_length(new_lines)};

  trim(&old, &new);
  fputs("<div class=\"source\">", stream);
  opf_html_element(stream, "h4", NULL, name);
  if (MAX(old.end - old.first, new.end - new.first) > OPF_MAX_REPORT_EDITED_LINES)
    opf_html_element(stream, "p", "help", _("The changes span too many lines to show."));
  else
    write_edits(old, new, stream);
  fputs("</div>\n", stream);
}

/* Each file with text by its path, and by its name, for a program that was built elsewhere. A name
 * that several files have leads to NULL. */
static GHashTable *index_files(const OpfProfile *profile)
{
  GHashTable *files = g_hash_table_new(g_str_hash, g_str_equal);

  for (OpfFileId id = 0; id < profile->n_files; id++) {
    const OpfFile *file = &profile->files[id];
    gpointer name = (gpointer)opf_file_name(profile, id);
    if (!file->text || g_hash_table_contains(files, file->path))
      continue;
    g_hash_table_insert(files, name, g_hash_table_contains(files, name) ? NULL : (gpointer)file);
    g_hash_table_insert(files, (gpointer)file->path, (gpointer)file);
  }
  return files;
}

void opf_html_source_changes(const OpfReport *report, FILE *stream)
{
  const OpfProfile *after = report->comparison->after->profile;
  g_autoptr(GHashTable) earlier = index_files(report->comparison->before->profile);
  g_autoptr(GHashTable) later = index_files(after);
  g_autoptr(GHashTable) compared = g_hash_table_new(NULL, NULL);
  guint n_shown = 0;

  for (OpfFileId id = 0; id < after->n_files && n_shown < OPF_MAX_REPORT_EDITED_FILES; id++) {
    const OpfFile *new = &after->files[id], *old = g_hash_table_lookup(earlier, new->path);
    const char *name = opf_file_name(after, id);
    if (!old && g_hash_table_lookup(later, name) == new)
      old = g_hash_table_lookup(earlier, name);
    if (!old || !new->text || !g_hash_table_add(compared, (gpointer)old))
      continue;
    g_auto(GStrv) old_lines = opf_html_source_lines(report, old);
    g_auto(GStrv) new_lines = opf_html_source_lines(report, new);
    if (!new_lines || g_strv_equal((const char *const *)old_lines, (const char *const *)new_lines))
      continue;
    if (n_shown++ == 0)
      opf_html_element(stream, "h3", NULL, _("Changes to the source"));
    write_file(name, old_lines, new_lines, stream);
  }
}
