#include "config.h"

#include "formats/import.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/limits.h"
#include "model/join.h"
#include "model/own-code.h"
#include "model/room.h"
#include "present/messages/wordings.h"

#define PROGRESS_BYTES OPF_MIB

gboolean opf_import_report_progress(OpfImport *import, gsize offset, GError **error)
{
  import->next_advance = offset + PROGRESS_BYTES;
  if (import->contents.pager)
    opf_pager_advance(import->contents.pager, offset);
  return opf_import_check_room(import, error) &&
         opf_progress_step(import->progress, offset, import->size, error);
}

gboolean opf_import_check_room(const OpfImport *import, GError **error)
{
  return opf_builder_check_room(import->builder, 0, 0, error);
}

gboolean opf_import_damaged_at(OpfImport *import, const guint8 *at, const char *cause)
{
  if (!import->damage)
    import->damage = opf_message_new("damaged-at %zu {%s}", (gsize)(at - import->data), cause);
  return FALSE;
}

gboolean opf_import_damaged_on_line(OpfImport *import, guint64 line, const char *cause)
{
  if (!import->damage)
    import->damage = opf_message_new("damaged-on-line %lu {%s}", (gulong)line, cause);
  return FALSE;
}

void opf_import_adopt_damage(OpfImport *import, const OpfImport *part)
{
  g_autofree char *name = g_filename_display_name(part->path);

  if (part->damage && !import->damage)
    import->damage = opf_message_new("because %s {%s}", name, part->damage);
}

gboolean opf_import_refuse_depth(GError **error)
{
  return opf_fail(error, OPF_ERROR_LIMIT, _("A stack has more frames than the limit of %u."),
                  OPF_MAX_STACK_DEPTH);
}

gboolean opf_import_refuse_events(GError **error)
{
  return opf_fail(error, OPF_ERROR_LIMIT, _("It has more events than the limit of %u."),
                  OPF_MAX_EVENTS);
}

OpfModuleId opf_import_script_module(OpfImport *import, const char *path)
{
  OpfModule module = {.path = path, .kind = *path ? OPF_MODULE_BINARY : OPF_MODULE_UNKNOWN};

  module.flags = opf_source_path_is_own(path) ? OPF_MODULE_OWN : 0;
  return opf_builder_add(import->builder, OPF_TABLE_MODULES, &module);
}

OpfThreadId opf_import_add_thread(OpfImport *import, OpfRunId run, const char *name, guint32 pid)
{
  OpfProcess process = {.name = name, .run = run, .parent = OPF_NONE, .pid = pid};
  OpfThread thread = {.name = name, .tid = pid};

  thread.process = opf_builder_add(import->builder, OPF_TABLE_PROCESSES, &process);
  return opf_builder_add(import->builder, OPF_TABLE_THREADS, &thread);
}

void opf_import_add_program(OpfImport *import, OpfRunId run, const char *path)
{
  g_autofree char *name = g_path_get_basename(path);
  opf_builder_add(import->builder, OPF_TABLE_PROCESSES, &(OpfProcess){name, path, run, OPF_NONE});
}

static gboolean has_data(const OpfProfile *profile)
{
  OpfEventId event = opf_profile_default_event(profile);
  return profile->n_arcs > 0 || profile->n_spans > 0 || profile->n_readings > 0 ||
         (event != OPF_NONE && profile->samples[event].length > 0);
}

OpfProfile *opf_import_finish(OpfImport *import, GError **error)
{
  if (import->contents.ends_early)
    opf_import_damaged_at(import, import->data + import->size, OPF_MESSAGE("compressed-data-cut"));
  if (import->damage)
    opf_builder_warn(import->builder, NULL, "damaged/import {%s}", import->damage);

  opf_tell_events_apart(import->builder);
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(import->builder);
  if (import->damage && !has_data(profile)) {
    g_autofree char *damage = opf_message_text(import->damage);
    opf_fail(error, OPF_ERROR_DAMAGED, "%s", damage);
    return NULL;
  }
  return g_steal_pointer(&profile);
}
