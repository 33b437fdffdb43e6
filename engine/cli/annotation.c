#include "config.h"

#include "cli/annotation.h"

#include <glib/gi18n.h>

#include "cli/command.h"
#include "query/annotate/source-text.h"

static void free_file(gpointer data)
{
  OpfAnnotatedFile *file = data;

  g_clear_pointer(&file->source, opf_source_file_free);
  g_clear_error(&file->error);
  g_strfreev(file->lines);
  g_free(file);
}

void opf_annotation_clear(OpfAnnotation *annotation)
{
  g_clear_pointer(&annotation->events, g_ptr_array_unref);
  g_clear_pointer(&annotation->files, g_array_unref);
  g_clear_pointer(&annotation->functions, g_array_unref);
  g_clear_pointer(&annotation->locator, opf_locator_unref);
  g_clear_pointer(&annotation->read_files, g_hash_table_unref);
}

const OpfAnnotatedFile *opf_annotation_read(OpfAnnotation *annotation, const OpfProfile *profile,
                                            OpfFileId file)
{
  const OpfFile *row = &profile->files[file];
  const OpfModule *module = &profile->modules[row->module];
  g_autofree char *key = g_strjoin("\n", module->build_id, module->path, row->path, NULL);

  if (!annotation->read_files)
    annotation->read_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
  OpfAnnotatedFile *found = g_hash_table_lookup(annotation->read_files, key);
  if (found)
    return found;

  found = g_new0(OpfAnnotatedFile, 1);
  g_hash_table_insert(annotation->read_files, g_steal_pointer(&key), found);
  found->source = opf_source_file_find(profile, file, &annotation->search, &found->error);
  if (!found->source)
    return found;
  found->lines = opf_source_text_lines(found->source->text, 0);
  found->n_lines = g_strv_length(found->lines);
  if (found->source->age == OPF_SOURCE_CHANGED) {
    gboolean was_for_programs = opf_cli_write_for_programs(FALSE);
    g_autofree char *message = g_strdup_printf(
        _("%s is newer than the program. If it has changed, the costs are on the wrong lines."),
        row->path);
    opf_cli_warn(message);
    opf_cli_write_for_programs(was_for_programs);
  }
  return found;
}

const char *opf_annotated_file_line(const OpfAnnotatedFile *file, guint32 line)
{
  return line >= 1 && line <= file->n_lines ? file->lines[line - 1] : NULL;
}

const OpfFilter *opf_annotation_filter(const OpfAnnotation *annotation, guint event)
{
  return ((const OpfSiteCosts *)annotation->events->pdata[event])->filter;
}
