#include "query/compare/source-edits.h"

#include "base/limits.h"
#include "query/annotate/source-text.h"
#include "query/names.h"

#define CONTEXT_LINES 3

/* The lines from `first` up to `end` of a text. */
typedef struct {
  GStrv lines;
  guint32 first, end;
} Span;

static void take_line(GArray *rows, OpfLineFate fate, Span *span)
{
  OpfEditedLine row = {fate, span->first + 1, span->lines[span->first]};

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
      take_line(rows, OPF_LINE_KEPT, &new);
      old.first++;
      at += width + 1;
    } else if (has_both ? common[at + width] >= common[at + 1] : old.first < old.end) {
      take_line(rows, OPF_LINE_REMOVED, &old);
      at += width;
    } else {
      take_line(rows, OPF_LINE_ADDED, &new);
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
    if (g_array_index(rows, OpfEditedLine, i).fate != OPF_LINE_KEPT)
      return TRUE;
  return FALSE;
}

static GArray *list_lines(GStrv old_text, GStrv new_text)
{
  Span old = {old_text, 0, g_strv_length(old_text)};
  Span new = {new_text, 0, g_strv_length(new_text)};
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(OpfEditedLine));
  GArray *shown = g_array_new(FALSE, FALSE, sizeof(OpfEditedLine));

  trim(&old, &new);
  if (MAX(old.end - old.first, new.end - new.first) <= OPF_MAX_REPORT_EDITED_LINES)
    add_edits(rows, old, new);
  for (guint i = 0; i < rows->len; i++) {
    if (is_near_edit(rows, i))
      g_array_append_val(shown, g_array_index(rows, OpfEditedLine, i));
    else if (i > 0 && is_near_edit(rows, i - 1))
      g_array_append_vals(shown, &(OpfEditedLine){OPF_LINE_GAP, 0, ""}, 1);
  }
  return shown;
}

static void free_file(gpointer data)
{
  g_autofree OpfFileEdits *file = data;

  g_free(file->name);
  g_array_unref(file->lines);
  g_strfreev(file->old_text);
  g_strfreev(file->new_text);
}

static void add_file(GPtrArray *files, const char *name, GBytes *old, GBytes *new)
{
  g_auto(GStrv) old_text = opf_source_text_lines(old, OPF_MAX_SHOWN_LINE_CHARACTERS);
  g_auto(GStrv) new_text = opf_source_text_lines(new, OPF_MAX_SHOWN_LINE_CHARACTERS);

  if (g_strv_equal((const char *const *)old_text, (const char *const *)new_text))
    return;
  OpfFileEdits file = {g_strdup(name), list_lines(old_text, new_text)};
  file.old_text = g_steal_pointer(&old_text);
  file.new_text = g_steal_pointer(&new_text);
  g_ptr_array_add(files, g_memdup2(&file, sizeof file));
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

GPtrArray *opf_find_source_edits(const OpfProfile *before, const OpfProfile *after)
{
  g_autoptr(GHashTable) earlier = index_files(before);
  g_autoptr(GHashTable) later = index_files(after);
  g_autoptr(GHashTable) compared = g_hash_table_new(NULL, NULL);
  GPtrArray *files = g_ptr_array_new_with_free_func(free_file);

  for (OpfFileId id = 0; id < after->n_files && files->len < OPF_MAX_REPORT_EDITED_FILES; id++) {
    const OpfFile *new = &after->files[id], *old = g_hash_table_lookup(earlier, new->path);
    const char *name = opf_file_name(after, id);
    if (!old && g_hash_table_lookup(later, name) == new)
      old = g_hash_table_lookup(earlier, name);
    if (old && new->text && g_hash_table_add(compared, (gpointer)old) &&
        !g_bytes_equal(old->text, new->text))
      add_file(files, name, old->text, new->text);
  }
  return files;
}
