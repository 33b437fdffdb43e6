#include "config.h"

#include "recorder/remote/importer.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/reader.h"
#include "model/changes.h"
#include "model/merger.h"
#include "symbols/elf/builds.h"
#include "symbols/namer.h"

struct OpfImporter {
  const OpfRecordOptions *options;
  char *command;
  guint64 date; /* by this machine's clock, as many boards have none that lasts */
  OpfCaptureFollower *follower;
  OpfProfile *previous; /* what was sent, as it was at the last call */
  OpfBuilder *builder;
  OpfMerger *merger;
  OpfBuilds *builds;
  OpfNamer *namer;
  GHashTable *named_here;   /* a set of the builder's modules */
  GHashTable *sent_sources; /* the GBytes of those modules' files, by path */
  guint32 n_put[OPF_N_TABLES];
  GArray *touched_frames; /* of those modules, since the last naming */
};

OpfImporter *opf_importer_new(const OpfRecordOptions *options)
{
  OpfImporter *self = g_new0(OpfImporter, 1);
  const char *const nothing[] = {NULL};

  self->options = options;
  self->command = opf_text_join_command((const char *const *)options->command ?: nothing);
  self->follower = opf_capture_follower_new_for_stream();
  self->builder = opf_builder_new();
  self->merger = opf_merger_new(self->builder, 0);
  self->builds = opf_builds_new(options->sysroot, (const char *const *)options->debug_dirs);
  self->namer = opf_namer_new(self->builder, opf_builds_locator(self->builds),
                              OPF_NAMER_KEEP_SOURCE | OPF_NAMER_KEEP_CODE);
  self->named_here = g_hash_table_new(NULL, NULL);
  self->sent_sources =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
  self->touched_frames = g_array_new(FALSE, FALSE, sizeof(OpfFrameId));
  return self;
}

void opf_importer_free(OpfImporter *importer)
{
  opf_namer_free(importer->namer);
  opf_builds_free(importer->builds);
  opf_merger_free(importer->merger);
  opf_builder_free(importer->builder);
  g_clear_pointer(&importer->previous, opf_profile_unref);
  opf_capture_follower_free(importer->follower);
  g_hash_table_unref(importer->named_here);
  g_hash_table_unref(importer->sent_sources);
  g_array_unref(importer->touched_frames);
  g_free(importer->command);
  g_free(importer);
}

static gboolean is_named_here(const OpfImporter *self, OpfModuleId sent)
{
  OpfModuleId module = opf_merger_lookup(self->merger, OPF_TABLE_MODULES, sent);
  return g_hash_table_contains(self->named_here, GUINT_TO_POINTER(module));
}

/* "HOST:PATH", which tells a reader where the file is, and names none on this machine. */
static char *remote_path(const OpfImporter *self, const char *path)
{
  return *path ? g_strconcat(self->options->host, ":", path, NULL) : NULL;
}

/* Running again takes the command from the capture. */
static gboolean put_run(OpfImporter *self, guint32 index, OpfRun run)
{
  if (!self->date)
    self->date = (guint64)g_get_real_time();
  run.date = self->date;
  run.remote = self->options->host;
  run.target = opf_record_options_target(self->options);
  run.is_redacted = FALSE;
  if (run.target != OPF_TARGET_PROCESSES)
    run.command = self->command;
  if (self->options->directory && g_path_is_absolute(self->options->directory))
    run.directory = self->options->directory;
  return index == 0 && opf_merger_put_row(self->merger, OPF_TABLE_RUNS, index, &run);
}

static void look_for_build(OpfImporter *self, OpfModuleId id)
{
  OpfModule module = *(const OpfModule *)opf_builder_row(self->builder, OPF_TABLE_MODULES, id);
  g_auto(OpfBuild) build = {0};

  if (module.kind != OPF_MODULE_BINARY || !opf_builds_find(self->builds, &module, &build))
    return;
  /* A board's programs are often installed in /usr/bin, so the path there tells little. */
  module.flags |= build.is_own ? OPF_MODULE_OWN : 0;
  module.symbols_path = module.lines_path = module.problem = NULL;
  module.modified = 0;
  opf_builder_set(self->builder, OPF_TABLE_MODULES, id, &module);
  opf_namer_set_files(self->namer, id, build.binary, build.debug);
  g_hash_table_add(self->named_here, GUINT_TO_POINTER(id));
}

static void add_module_flags(OpfImporter *self, OpfModuleId id, guint32 flags)
{
  OpfModule module = *(const OpfModule *)opf_builder_row(self->builder, OPF_TABLE_MODULES, id);

  module.flags |= flags;
  opf_builder_set(self->builder, OPF_TABLE_MODULES, id, &module);
}

static gboolean put_module(OpfImporter *self, guint32 index, OpfModule module)
{
  g_autofree char *symbols_path = remote_path(self, module.symbols_path);
  g_autofree char *lines_path = remote_path(self, module.lines_path);
  guint32 n_modules = opf_builder_length(self->builder, OPF_TABLE_MODULES);

  if (is_named_here(self, index)) {
    add_module_flags(self, opf_merger_lookup(self->merger, OPF_TABLE_MODULES, index),
                     module.flags & (OPF_MODULE_HAS_UNWIND | OPF_MODULE_INTERPRETER));
    return TRUE;
  }
  module.symbols_path = symbols_path;
  module.lines_path = lines_path;
  /* Without a build id, a file here with the same path and time would be taken for it. */
  module.modified = *module.build_id ? module.modified : 0;
  if (module.kind == OPF_MODULE_BINARY && *module.path == '/' && !*module.problem &&
      (module.flags & (OPF_MODULE_EXAMINED | OPF_MODULE_HAS_LINES)) == OPF_MODULE_EXAMINED)
    module.problem = *module.build_id ? OPF_MESSAGE("build-not-here") : OPF_MESSAGE("no-build-id");
  if (!opf_merger_put_row(self->merger, OPF_TABLE_MODULES, index, &module))
    return FALSE;
  if (opf_builder_length(self->builder, OPF_TABLE_MODULES) > n_modules)
    look_for_build(self, n_modules);
  return TRUE;
}

static gboolean put_file(OpfImporter *self, guint32 index, OpfFile file)
{
  /* With "..", a path could climb out of a folder that the user maps to one of this machine's. */
  g_autofree char *path =
      strstr(file.path, "..") ? g_canonicalize_filename(file.path, "/") : g_strdup(file.path);
  g_autofree char *apart = NULL;

  file.path = path;
  file.flags |= OPF_FILE_REMOTE;
  /* The row must stay apart from the one that the build on this machine gives. */
  if (is_named_here(self, file.module)) {
    if (file.text)
      g_hash_table_insert(self->sent_sources, g_strdup(path), g_bytes_ref(file.text));
    file.path = apart = remote_path(self, path);
    file.text = NULL;
  }
  return opf_merger_put_row(self->merger, OPF_TABLE_FILES, index, &file);
}

static gboolean put_frame(OpfImporter *self, guint32 index, const OpfFrame *frame)
{
  gboolean is_new = opf_merger_lookup(self->merger, OPF_TABLE_FRAMES, index) == OPF_NONE;

  if (is_named_here(self, frame->module)) {
    g_array_append_val(self->touched_frames, index);
    if (!is_new)
      return TRUE;
  }
  return opf_merger_put_row(self->merger, OPF_TABLE_FRAMES, index, frame);
}

/* For a table that nothing refers to, so that rows can be left out. */
static gboolean put_code(OpfImporter *self, OpfTable table, OpfModuleId module, const void *row)
{
  return is_named_here(self, module) ||
         opf_merger_put_row(self->merger, table, self->n_put[table]++, row);
}

static gboolean put_row(OpfImporter *self, const OpfProfile *sent, OpfTable table, guint32 index)
{
  const void *row = opf_profile_row(sent, table, index);

  switch (table) {
  case OPF_TABLE_RUNS:
    return put_run(self, index, sent->runs[index]);
  case OPF_TABLE_MODULES:
    return put_module(self, index, sent->modules[index]);
  case OPF_TABLE_FILES:
    return put_file(self, index, sent->files[index]);
  case OPF_TABLE_FRAMES:
    return put_frame(self, index, row);
  case OPF_TABLE_CODE:
    return put_code(self, table, sent->functions[sent->code[index].function].module, row);
  case OPF_TABLE_CODE_LINES:
    return put_code(self, table, sent->code_lines[index].module, row);
  case OPF_TABLE_LABELS:
    return TRUE;
  default:
    return opf_merger_put_row(self->merger, table, index, row);
  }
}

static gboolean put_changes(OpfImporter *self, const OpfProfile *sent, OpfTable table)
{
  for (guint32 i = 0; (i = opf_profile_next_change(self->previous, sent, table, i)) != OPF_NONE;
       i++)
    if (!put_row(self, sent, table, i))
      return FALSE;
  return TRUE;
}

static gboolean put_all(OpfImporter *self, const OpfProfile *sent)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    if (!put_changes(self, sent, table))
      return FALSE;
  for (OpfEventId event = 0; event < sent->n_events; event++) {
    for (gsize i = 0; i < sent->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&sent->samples[event], i);
      if (!opf_merger_put_sample(self->merger, event, &sample))
        return FALSE;
    }
  }
  return TRUE;
}

/* A debug file alone cannot name the stubs of calls into libraries, but the board can. */
static void keep_better_names(OpfImporter *self, const OpfProfile *sent)
{
  const OpfBuilder *builder = self->builder;

  for (guint i = 0; i < self->touched_frames->len; i++) {
    OpfFrameId index = g_array_index(self->touched_frames, OpfFrameId, i);
    const OpfFrame *frame = opf_builder_row(
        builder, OPF_TABLE_FRAMES, opf_merger_lookup(self->merger, OPF_TABLE_FRAMES, index));
    const OpfLocation *location = opf_builder_row(builder, OPF_TABLE_LOCATIONS, frame->location);
    const OpfFunction *function = opf_builder_row(builder, OPF_TABLE_FUNCTIONS, location->function);
    if (function->flags & OPF_FUNCTION_UNNAMED)
      opf_merger_put_row(self->merger, OPF_TABLE_FRAMES, index, &sent->frames[index]);
  }
  g_array_set_size(self->touched_frames, 0);
}

/* A program that was built on the board has its source there, even if a copy of it is here. */
static void add_sent_sources(OpfImporter *self)
{
  if (g_hash_table_size(self->sent_sources) == 0)
    return;
  for (OpfFileId id = 0; id < opf_builder_length(self->builder, OPF_TABLE_FILES); id++) {
    OpfFile file = *(const OpfFile *)opf_builder_row(self->builder, OPF_TABLE_FILES, id);
    if (!file.text && (file.text = g_hash_table_lookup(self->sent_sources, file.path)))
      opf_builder_set(self->builder, OPF_TABLE_FILES, id, &file);
  }
}

OpfProfile *opf_importer_take(OpfImporter *importer, const guint8 *bytes, gsize size,
                              GError **error)
{
  g_autoptr(OpfProfile) sent = opf_capture_follower_take(importer->follower, bytes, size, error);

  if (!sent)
    return NULL;
  if (!put_all(importer, sent)) {
    if (opf_merger_check_limits(importer->merger, error))
      opf_fail(error, OPF_ERROR_DAMAGED, _("The parts of the capture do not fit together"));
    return NULL;
  }
  opf_namer_name_all(importer->namer, NULL, NULL);
  keep_better_names(importer, sent);
  add_sent_sources(importer);
  g_clear_pointer(&importer->previous, opf_profile_unref);
  importer->previous = g_steal_pointer(&sent);

  OpfProfile *snapshot = opf_builder_snapshot(importer->builder);
  opf_builder_drop_samples(importer->builder);
  return snapshot;
}

gboolean opf_importer_is_whole(const OpfImporter *importer)
{
  return opf_capture_follower_is_whole(importer->follower);
}
