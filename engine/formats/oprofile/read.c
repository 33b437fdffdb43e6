#include "formats/oprofile/oprofile.h"

#include "base/limits.h"
#include "formats/estimate.h"
#include "formats/oprofile/images.h"
#include "formats/oprofile/sample-file.h"

#define RUN 0
#define LOST_IN_LOG "samples lost reported by perf_events kernel:"

typedef struct {
  OpfImport *import;
  const char *samples;
  OpfOprofileLayout layout;
  OpfOprofileImages *images;
  GHashTable *tasks; /* processes and threads, by their application and ids */
  GPtrArray *hits;   /* for each event, an array of OpfHit */
} Reader;

static OpfEventId event_of(Reader *reader, const OpfOprofileName *name)
{
  OpfBuilder *builder = reader->import->builder;
  g_autofree char *masked =
      g_strdup_printf(name->mask ? "%s:%#" G_GINT64_MODIFIER "x" : "%s", name->event, name->mask);
  g_autofree char *counted = g_strdup_printf("%s:%" G_GUINT64_FORMAT, masked, name->period);
  OpfEvent event = {masked, "samples", name->period};
  OpfEventId id = opf_builder_add(builder, OPF_TABLE_EVENTS, &event);

  /* Samples that were taken at different rates do not add up. */
  event.name = counted;
  if (((const OpfEvent *)opf_builder_row(builder, OPF_TABLE_EVENTS, id))->period != name->period)
    id = opf_builder_add(builder, OPF_TABLE_EVENTS, &event);
  if (id == reader->hits->len)
    g_ptr_array_add(reader->hits, g_array_new(FALSE, FALSE, sizeof(OpfHit)));
  return id;
}

/* Takes over `key`. */
static guint32 find_task(Reader *reader, char *key, OpfTable table, const void *row)
{
  gpointer id;

  if (!g_hash_table_lookup_extended(reader->tasks, key, NULL, &id))
    id = GUINT_TO_POINTER(opf_builder_add(reader->import->builder, table, row));
  g_hash_table_insert(reader->tasks, key, id);
  return GPOINTER_TO_UINT(id);
}

static OpfThreadId thread_of(Reader *reader, const OpfOprofileName *name)
{
  const char *path = name->application.path;
  g_autofree char *program = g_path_get_basename(path);
  OpfProcess process = {program, path, RUN, OPF_NONE, name->pid == OPF_NONE ? 0 : name->pid};
  OpfThread thread = {program, .tid = name->tid == OPF_NONE ? 0 : name->tid};

  thread.process =
      find_task(reader, g_strdup_printf("%u:%s", process.pid, path), OPF_TABLE_PROCESSES, &process);
  return find_task(reader, g_strdup_printf("%u %u", thread.process, thread.tid), OPF_TABLE_THREADS,
                   &thread);
}

static void add_hits(Reader *reader, const OpfOprofileName *name, OpfOprofileFile *file)
{
  const OpfOprofileModule *module =
      opf_oprofile_images_find(reader->images, &name->image, file->is_kernel, file->modified);
  OpfEventId event = event_of(reader, name);
  OpfHit hit = {.sample = {.thread = thread_of(reader, name),
                           .cpu = name->cpu < OPF_MAX_CPUS ? (guint16)name->cpu : OPF_NO_CPU}};
  guint64 offset;

  while (opf_oprofile_file_next(file, &offset, &hit.sample.count)) {
    hit.frame = opf_oprofile_images_frame(reader->images, module, offset);
    hit.sample.weight = hit.sample.count;
    if (hit.sample.count > 0)
      g_array_append_vals(reader->hits->pdata[event], &hit, 1);
  }
}

static void add_arcs(Reader *reader, const OpfOprofileName *name, OpfOprofileFile *file)
{
  OpfOprofileImages *images = reader->images;
  const OpfOprofileModule *caller =
      opf_oprofile_images_find(images, &name->image, file->is_kernel, file->modified);
  const OpfOprofileModule *callee =
      opf_oprofile_images_find(images, &name->callee, file->callee_is_kernel, 0);
  OpfEventId event = event_of(reader, name);
  guint64 offsets;
  guint32 count;

  while (opf_oprofile_file_next(file, &offsets, &count)) {
    /* The caller's is a return address. */
    OpfArc arc = {event, opf_oprofile_images_frame(images, caller, MAX(offsets >> 32, 1) - 1),
                  opf_oprofile_images_frame(images, callee, (guint32)offsets), count};
    opf_builder_add(reader->import->builder, OPF_TABLE_ARCS, &arc);
  }
}

static void read_file(Reader *reader, const char *relative, const OpfOprofileName *name)
{
  g_autofree char *path = g_build_filename(reader->samples, relative, NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, &error);
  gsize size = mapped ? g_mapped_file_get_length(mapped) : 0;
  OpfOprofileFile file;
  gboolean is_known =
      mapped && opf_oprofile_file_open(&file, &reader->layout,
                                       opf_cursor(g_mapped_file_get_contents(mapped), size));

  if (is_known && name->callee.path)
    add_arcs(reader, name, &file);
  else if (is_known)
    add_hits(reader, name, &file);
  if ((is_known && !file.is_cut) || reader->import->damage)
    return;
  g_autofree char *shown = g_filename_display_name(relative);
  reader->import->damage =
      error ? opf_message_new("oprofile-unreadable %s", error->message)
            : opf_message_new("oprofile-file %s %zu", shown, is_known ? size : 0);
}

static gboolean read_files(Reader *reader, GError **error)
{
  g_autoptr(GPtrArray) files = opf_oprofile_list_files(reader->samples);

  /* Only a file of samples has the time of its own image for certain, so those come first. */
  for (guint i = 0; i < 2 * files->len; i++) {
    const char *relative = files->pdata[i % files->len];
    g_auto(OpfOprofileName) name = {0};
    if (opf_oprofile_parse_name(relative, &name) && (name.callee.path != NULL) == (i >= files->len))
      read_file(reader, relative, &name);
    if (reader->hits->len > OPF_MAX_EVENTS)
      return opf_import_refuse_events(error);
    if (!opf_progress_step(reader->import->progress, i, 2 * (guint64)files->len, error))
      return FALSE;
  }
  return TRUE;
}

static guint64 count_lost_samples(const char *samples)
{
  g_autofree char *path = g_build_filename(samples, "..", "operf.log", NULL);
  g_autofree char *text = NULL;

  if (!g_str_has_suffix(samples, "/current") || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
      !g_file_get_contents(path, &text, NULL, NULL))
    return 0;
  /* Each run appends to the log. */
  const char *line = g_strrstr(text, LOST_IN_LOG);
  return line ? g_ascii_strtoull(line + strlen(LOST_IN_LOG), NULL, 10) : 0;
}

OpfProfile *opf_oprofile_read(OpfImport *import, GError **error)
{
  g_autofree char *samples = opf_oprofile_find_samples(import->path, error);
  if (!samples)
    return NULL;

  g_autofree char *abi_path = g_build_filename(samples, "..", "..", "abi", NULL);
  g_auto(OpfNaming) naming = opf_naming(import);
  g_autoptr(OpfOprofileImages) images = opf_oprofile_images_new(&naming, samples);
  g_autoptr(GHashTable) tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  Reader reader = {import, samples, opf_oprofile_read_layout(abi_path), images, tasks, hits};

  opf_builder_add(import->builder, OPF_TABLE_RUNS,
                  &(OpfRun){.lost_samples = count_lost_samples(samples)});
  if (!read_files(&reader, error) || !opf_naming_run(import, naming.namer, error))
    return NULL;
  for (OpfEventId event = 0; event < hits->len; event++)
    opf_estimate_stacks(import->builder, event, event, hits->pdata[event]);
  return opf_import_finish(import, error);
}
