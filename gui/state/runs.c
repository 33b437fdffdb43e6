#include "config.h"

#include "state/runs.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/output.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "formats/formats.h"

/* Opened files stay in memory, as reading them again may be slow. */
#define MAX_OPENED 5

struct _OpfRuns {
  GObject parent;
  OpfState *state;
  char *folder;
  GFileMonitor *monitor;
  GPtrArray *opened, *saved; /* of OpfListedRun; `saved` is replaced whole, and never changed */
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE(OpfRuns, opf_runs, G_TYPE_OBJECT)

static void clear_run(gpointer run)
{
  opf_document_set(&((OpfListedRun *)run)->document, NULL);
}

static void unref_run(gpointer run)
{
  g_atomic_rc_box_release_full(run, clear_run);
}

static OpfListedRun *read_run(const char *path, OpfListedRun *known)
{
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return NULL;

  gint64 modified = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
  if (known && known->modified == modified && known->size == status.st_size)
    return g_atomic_rc_box_acquire(known);

  gboolean growing = opf_capture_is_locked(path);
  g_autoptr(OpfProfile) summary = opf_capture_read_summary(path, NULL);
  if (!summary)
    return NULL;
  OpfListedRun *run = g_atomic_rc_box_new(OpfListedRun);
  *run = (OpfListedRun){
      .saved = TRUE,
      .growing = growing,
      .interrupted = !growing && opf_profile_has_warning(summary, "ended-early"),
      .date = summary->n_runs && summary->runs[0].date ? (gint64)summary->runs[0].date : modified,
      .modified = growing ? 0 : modified,
      .size = status.st_size,
  };
  opf_document_set_profile(&run->document, summary, path);
  return run;
}

static int compare_dates(gconstpointer a, gconstpointer b)
{
  gint64 first = (*(OpfListedRun *const *)a)->date, second = (*(OpfListedRun *const *)b)->date;
  return (first < second) - (first > second);
}

typedef struct {
  char *folder;
  GPtrArray *known;
} Scan;

static void free_scan(gpointer data)
{
  g_autofree Scan *scan = data;
  g_free(scan->folder);
  g_ptr_array_unref(scan->known);
}

static gpointer scan_folder(gpointer input, const OpfProgress *progress, GError **error)
{
  Scan *scan = input;
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GDir) folder = g_dir_open(scan->folder, 0, NULL);
  GPtrArray *runs = g_ptr_array_new_with_free_func(unref_run);
  const char *name;

  for (guint i = 0; i < scan->known->len; i++) {
    OpfListedRun *run = scan->known->pdata[i];
    g_hash_table_insert(known, run->document.path, run);
  }
  while (folder && !g_cancellable_is_cancelled(progress->cancellable) &&
         (name = g_dir_read_name(folder))) {
    g_autofree char *path = g_build_filename(scan->folder, name, NULL);
    OpfListedRun *run = g_str_has_suffix(name, ".opflame")
                            ? read_run(path, g_hash_table_lookup(known, path))
                            : NULL;
    if (run)
      g_ptr_array_add(runs, run);
  }
  g_ptr_array_sort(runs, compare_dates);
  return runs;
}

static void on_scanned(gpointer owner, gpointer runs, gpointer input)
{
  OpfRuns *self = owner;
  g_autoptr(GPtrArray) old = self->saved;

  self->saved = runs;
  if (old->len != self->saved->len ||
      (old->len > 0 && memcmp(old->pdata, self->saved->pdata, old->len * sizeof(gpointer)) != 0))
    g_signal_emit(self, changed_signal, 0);
}

void opf_runs_refresh(OpfRuns *self)
{
  static const OpfJobKind kind = {NULL, scan_folder, on_scanned, free_scan,
                                  (GDestroyNotify)g_ptr_array_unref};
  Scan scan = {g_strdup(self->folder), g_ptr_array_ref(self->saved)};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &kind, g_memdup2(&scan, sizeof scan));
}

static void forget_opened(OpfRuns *self, const char *path)
{
  for (guint i = 0; i < self->opened->len; i++) {
    if (opf_document_is_from(&opf_runs_get(self, i)->document, path)) {
      g_ptr_array_remove_index(self->opened, i);
      return;
    }
  }
}

void opf_runs_add_opened(OpfRuns *self, const OpfDocument *document)
{
  g_autofree char *folder = document->path ? g_path_get_dirname(document->path) : NULL;
  if (g_strcmp0(folder, self->folder) == 0 && g_str_has_suffix(document->path, ".opflame"))
    return;

  OpfListedRun *run = g_atomic_rc_box_new0(OpfListedRun);
  opf_document_set(&run->document, document);
  run->date = document->profile->n_runs > 0 ? (gint64)document->profile->runs[0].date : 0;
  forget_opened(self, document->path);
  g_ptr_array_insert(self->opened, 0, run);
  g_ptr_array_set_size(self->opened, (int)MIN(self->opened->len, MAX_OPENED));
  g_signal_emit(self, changed_signal, 0);
}

/* The input is the path, the title and the notes. */
static gpointer write_label(gpointer input, const OpfProgress *progress, GError **error)
{
  GStrv job = input;
  return opf_capture_relabel(job[0], &(OpfLabel){job[1], job[2]}, error) ? read_run(job[0], NULL)
                                                                         : NULL;
}

static gpointer read_again(gpointer path, const OpfProgress *progress, GError **error)
{
  return opf_document_name_threads(opf_open(path, NULL, progress, error));
}

static void on_read_again(gpointer owner, gpointer result, gpointer path)
{
  OpfState *state = OPF_RUNS(owner)->state;
  g_autoptr(OpfProfile) profile = result;

  if (opf_document_is_from(opf_state_get_document(state), path))
    opf_state_update_profile(state, profile);
}

static const OpfJobKind reading_job = {NULL, read_again, on_read_again, g_free,
                                       (GDestroyNotify)opf_profile_unref};

static void on_relabelled(gpointer owner, gpointer result, gpointer input)
{
  OpfRuns *self = owner;
  OpfListedRun *run = result;

  if (run)
    opf_state_retitle(self->state, run->document.path, run->document.title);
  /* A copy that is saved of the open profile must have the new label too. */
  if (run && opf_document_is_from(opf_state_get_document(self->state), run->document.path))
    opf_jobs_start(opf_state_get_jobs(self->state), self, &reading_job,
                   g_strdup(run->document.path));
  g_clear_pointer(&run, unref_run);
  opf_runs_refresh(self);
}

void opf_runs_relabel(OpfRuns *self, const char *path, const OpfLabel *label)
{
  static const OpfJobKind kind = {NULL,          write_label,
                                  on_relabelled, (GDestroyNotify)g_strfreev,
                                  unref_run,     .runs_beside_others = TRUE};
  const char *job[] = {path, label->title, label->notes, NULL};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &kind, g_strdupv((GStrv)job));
}

static void free_document(gpointer document)
{
  opf_document_set(document, NULL);
  g_free(document);
}

static gpointer rewrite(gpointer input, const OpfProgress *progress, GError **error)
{
  OpfDocument *document = input;
  g_autoptr(OpfProfile) stored = opf_capture_read_summary(document->path, error);

  if (!stored)
    return NULL;
  if (opf_capture_is_locked(document->path) || stored->n_runs != document->profile->n_runs ||
      stored->n_labels != document->profile->n_labels) {
    opf_fail(error, OPF_ERROR_FAILED,
             _("The run has changed since it was opened, so the names were not saved"));
    return NULL;
  }
  g_autoptr(OpfOutput) output = opf_output_open(document->path, OPF_MODE_PRIVATE, error);
  return output && opf_capture_write(document->profile, fileno(opf_output_stream(output)), error) &&
                 opf_output_commit(output, error)
             ? document
             : NULL;
}

static void on_rewritten(gpointer owner, gpointer result, gpointer input)
{
  OpfRuns *self = owner;

  opf_state_notify(self->state, _("The names were saved in “%s”"), ((OpfDocument *)input)->title);
  opf_runs_refresh(self);
}

void opf_runs_rewrite(OpfRuns *self, const OpfDocument *document)
{
  static const OpfJobKind kind = {N_("Saving…"), rewrite, on_rewritten, free_document,
                                  .runs_beside_others = TRUE};
  OpfDocument *copy = g_new0(OpfDocument, 1);

  opf_document_set(copy, document);
  opf_jobs_start(opf_state_get_jobs(self->state), self, &kind, copy);
}

static gpointer trash(gpointer input, const OpfProgress *progress, GError **error)
{
  OpfListedRun *run = input;
  g_autoptr(GFile) file = g_file_new_for_path(run->document.path);
  return g_file_trash(file, NULL, error) ? run : NULL;
}

static void stop_showing(OpfRuns *self, const char *path)
{
  if (opf_document_is_from(opf_state_get_baseline(self->state), path))
    opf_state_set_baseline(self->state, NULL);
  if (opf_document_is_from(opf_state_get_document(self->state), path))
    opf_state_close(self->state);
}

static void on_trashed(gpointer owner, gpointer result, gpointer input)
{
  OpfRuns *self = owner;
  OpfListedRun *run = input;

  stop_showing(self, run->document.path);
  opf_state_notify(self->state, _("“%s” was moved to the trash"), run->document.title);
  opf_runs_refresh(self);
}

void opf_runs_remove(OpfRuns *self, const OpfListedRun *run)
{
  static const OpfJobKind kind = {NULL, trash, on_trashed, unref_run, .runs_beside_others = TRUE};

  if (run->saved) {
    opf_jobs_start(opf_state_get_jobs(self->state), self, &kind,
                   g_atomic_rc_box_acquire((gpointer)run));
    return;
  }
  g_autofree char *path = g_strdup(run->document.path);
  forget_opened(self, path);
  g_signal_emit(self, changed_signal, 0);
  stop_showing(self, path);
}

const char *opf_runs_get_folder(OpfRuns *self)
{
  return self->folder;
}

guint opf_runs_get_length(OpfRuns *self)
{
  return self->opened->len + self->saved->len;
}

const OpfListedRun *opf_runs_get(OpfRuns *self, guint index)
{
  return index < self->opened->len ? self->opened->pdata[index]
                                   : self->saved->pdata[index - self->opened->len];
}

const OpfListedRun *opf_runs_find(OpfRuns *self, const OpfDocument *document)
{
  for (guint i = 0; i < opf_runs_get_length(self); i++)
    if (opf_document_is_from(document, opf_runs_get(self, i)->document.path))
      return opf_runs_get(self, i);
  return NULL;
}

static void on_folder_changed(OpfRuns *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
  if (event != G_FILE_MONITOR_EVENT_CHANGED)
    opf_runs_refresh(self);
}

OpfRuns *opf_runs_new(OpfState *state)
{
  OpfRuns *self = g_object_new(OPF_TYPE_RUNS, NULL);
  g_autoptr(GFile) folder =
      g_file_new_build_filename(g_get_user_data_dir(), "opflame", "runs", NULL);

  self->state = state;
  self->folder = g_file_get_path(folder);
  self->opened = g_ptr_array_new_with_free_func(unref_run);
  self->saved = g_ptr_array_new();
  /* If this fails, the first recording says why. */
  g_mkdir_with_parents(self->folder, 0700);
  self->monitor = g_file_monitor_directory(folder, G_FILE_MONITOR_NONE, NULL, NULL);
  if (self->monitor)
    g_signal_connect_object(self->monitor, "changed", G_CALLBACK(on_folder_changed), self,
                            G_CONNECT_SWAPPED);
  opf_runs_refresh(self);
  return self;
}

static void opf_runs_finalize(GObject *object)
{
  OpfRuns *self = OPF_RUNS(object);

  g_free(self->folder);
  g_clear_object(&self->monitor);
  g_ptr_array_unref(self->opened);
  g_ptr_array_unref(self->saved);
  G_OBJECT_CLASS(opf_runs_parent_class)->finalize(object);
}

static void opf_runs_class_init(OpfRunsClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_runs_finalize;
  changed_signal = g_signal_new("changed", OPF_TYPE_RUNS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 0);
}

static void opf_runs_init(OpfRuns *self)
{
}
