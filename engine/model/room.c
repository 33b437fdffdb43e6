#include "config.h"

#include "model/room.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "model/storage.h"

/* The indexes of the timeline and of separated trees. */
#define SAMPLE_VIEW_BYTES 16
/* Enough to sort a sample that comes late. */
#define NEW_SAMPLE_BYTES (2 * sizeof(OpfSample))
#define NEW_ROW_BYTES 256
/* Many stacks are never expanded, so the room for that is checked when it is needed. */
#define STACK_BYTES 32

/* What a row takes beyond itself, once the window has shown every page. */
static guint64 view_bytes(OpfTable table)
{
  switch (table) {
  case OPF_TABLE_STACKS:
    return STACK_BYTES;
  case OPF_TABLE_FRAMES:
  case OPF_TABLE_LOCATIONS:
  case OPF_TABLE_CODE_LINES:
  case OPF_TABLE_ARCS:
  case OPF_TABLE_READINGS:
  case OPF_TABLE_HOLDINGS:
    return 64;
  case OPF_TABLE_MODULES:
  case OPF_TABLE_COUNTERS:
    return 1024;
  default:
    return 256;
  }
}

gboolean opf_builder_check_room(const OpfBuilder *builder, guint64 more_rows, guint64 more_samples,
                                GError **error)
{
  const OpfStorage *storage = opf_builder_storage(builder);
  guint64 most_rows = 0, n_samples = opf_builder_count_samples(builder);
  guint64 bytes = n_samples * SAMPLE_VIEW_BYTES;

  for (OpfTable table = 0; table < OPF_N_TABLES; table++) {
    most_rows = MAX(most_rows, storage->tables[table].length);
    bytes += storage->tables[table].length * view_bytes(table);
  }
  for (OpfEventId event = 0; event < storage->tables[OPF_TABLE_EVENTS].length; event++)
    bytes += opf_builder_sample_store(builder, event)->late.length * NEW_SAMPLE_BYTES;

  if (MAX(more_rows, more_samples) > OPF_MAX_ROWS ||
      MAX(most_rows + more_rows, n_samples + more_samples) > OPF_MAX_ROWS)
    return opf_fail(error, OPF_ERROR_LIMIT, _("A table has more rows than the limit of %u."),
                    OPF_MAX_ROWS);
  return opf_memory_check(bytes + more_rows * NEW_ROW_BYTES + more_samples * NEW_SAMPLE_BYTES,
                          error);
}

/* Views make labels and keys for each row, from names that any number of rows may share. */
static guint64 count_label_bytes(const OpfProfile *profile)
{
  g_autofree guint32 *of_modules = g_new(guint32, profile->n_modules);
  g_autofree guint32 *of_files = g_new(guint32, profile->n_files);
  guint64 bytes = 0;

  for (OpfModuleId id = 0; id < profile->n_modules; id++) {
    const OpfModule *module = &profile->modules[id];
    of_modules[id] = (guint32)(strlen(module->name) + strlen(module->build_id));
    bytes += 2 * (of_modules[id] + strlen(module->path));
  }
  for (OpfFileId id = 0; id < profile->n_files; id++)
    of_files[id] = (guint32)strlen(profile->files[id].path);
  for (OpfFunctionId id = 0; id < profile->n_functions; id++) {
    const OpfFunction *function = &profile->functions[id];
    bytes += strlen(function->name) + of_modules[function->module] +
             (function->file == OPF_NONE ? 0 : of_files[function->file]);
  }
  for (OpfLocationId id = 0; id < profile->n_locations; id++)
    bytes += profile->locations[id].file == OPF_NONE ? 0 : of_files[profile->locations[id].file];
  for (OpfProcessId id = 0; id < profile->n_processes; id++)
    bytes += 2 * strlen(profile->processes[id].name);
  for (OpfThreadId id = 0; id < profile->n_threads; id++)
    bytes += 2 * strlen(profile->threads[id].name);
  return bytes;
}

gboolean opf_profile_check_room(const OpfProfile *profile, GError **error)
{
  guint64 bytes = count_label_bytes(profile);

  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    bytes += opf_profile_table_length(profile, table) * view_bytes(table);
  return opf_memory_check(bytes, error);
}
