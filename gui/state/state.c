#include "config.h"

#include "state/state.h"

#include <glib/gi18n.h>

#include "model/shortener.h"
#include "query/filter/groups.h"
#include "state/binaries.h"
#include "state/filtering.h"
#include "state/history.h"
#include "state/kept-queries.h"
#include "state/settings.h"

#define SAMPLES_WORTH_AN_EARLY_FILTER 500000

struct _OpfState {
  GObject parent;
  GSettings *settings;
  OpfJobs *jobs;

  OpfDocument document, baseline;
  gboolean baseline_is_automatic;
  OpfDocument next; /* waits for its filter */
  gboolean next_is_another_run, next_keeps_zoom;
  char *growing_path; /* or NULL */
  gboolean is_growing, next_is_growing;
  OpfShortener *shortener;
  OpfMemo *memo;     /* NULL unless the latest profile is still growing */
  OpfFilter *filter; /* its profile may be shortened */
  OpfFindings *findings;
  OpfFilter *early_filter; /* waits for its findings, or NULL */

  OpfHistory history;
  gboolean follows_findings; /* the user has not yet changed the query */
  gboolean prefers_waits;    /* the run was recorded to see them */
  GHashTable *kept_queries;
  OpfSelection selection;
  GRegex *search;
  OpfRecordOptions *options;
  gboolean recording;
};

enum {
  CHANGED,
  PROBLEM,
  NOTICE,
  N_SIGNALS
};
static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE(OpfState, opf_state, G_TYPE_OBJECT)

static void announce(OpfState *self, OpfChanges changes)
{
  g_signal_emit(self, signals[CHANGED], 0, changes);
}

/* Returns OPF_CHANGED_SELECTION, or 0 if it is the same as before. */
static OpfChanges set_selection(OpfState *self, OpfSelection value)
{
  const OpfFinding *finding = self->findings ? opf_findings_shown_code(self->findings) : NULL;
  OpfSelection old = self->selection;

  if (value.function == OPF_NONE && !value.path)
    value = finding ? (OpfSelection){finding->function, finding->file, finding->line, NULL, TRUE}
                    : (OpfSelection){OPF_NONE, OPF_NONE, .automatic = TRUE};
  gboolean same = old.function == value.function && old.file == value.file &&
                  old.line == value.line && old.automatic == value.automatic &&
                  opf_paths_equal((const char *const *)old.path, (const char *const *)value.path);
  value.path = g_strdupv(value.path);
  self->selection = value;
  g_strfreev(old.path);
  return same ? 0 : OPF_CHANGED_SELECTION;
}

/* Snapshots keep their ids, but a profile whose names were resolved again need not. */
static gboolean selection_holds_in(OpfState *self, const OpfProfile *profile)
{
  const OpfProfile *old = self->document.profile;
  OpfFunctionId function = self->selection.function;
  OpfFileId file = self->selection.file;

  return (function == OPF_NONE ||
          (function < profile->n_functions &&
           g_str_equal(old->functions[function].name, profile->functions[function].name))) &&
         (file == OPF_NONE || (file < profile->n_files &&
                               g_str_equal(old->files[file].path, profile->files[file].path)));
}

static void set_results(OpfState *self, OpfFilter *filter, OpfFindings *findings)
{
  g_clear_pointer(&self->filter, opf_filter_unref);
  g_clear_pointer(&self->findings, opf_findings_free);
  g_clear_pointer(&self->early_filter, opf_filter_unref);
  self->filter = filter;
  self->findings = findings;
}

static void show_results(OpfState *self, OpfFiltering *job)
{
  OpfChanges changes = OPF_CHANGED_FILTER;
  gboolean keeps_selection = !self->selection.automatic;

  if (self->next.profile) {
    changes |= OPF_CHANGED_PROFILE;
    if (self->next_is_another_run) {
      opf_history_reset(&self->history, job->query,
                        self->next_keeps_zoom ? opf_state_get_zoom(self) : NULL);
      changes |= self->baseline_is_automatic ? OPF_CHANGED_BASELINE : 0;
      changes |= OPF_CHANGED_RUN | OPF_CHANGED_TITLE | OPF_CHANGED_QUERY | OPF_CHANGED_ZOOM |
                 OPF_CHANGED_SELECTION;
      self->follows_findings = job->follows_findings;
      self->prefers_waits = job->prefers_waits;
    }
    keeps_selection =
        keeps_selection && !self->next_is_another_run && selection_holds_in(self, job->profile);
    opf_document_set(&self->document, &self->next);
    self->is_growing = self->next_is_growing;
    opf_document_set(&self->next, NULL);
    self->next_is_another_run = FALSE;
  }
  if (job->follows_findings && !opf_query_equal(job->query, opf_state_get_query(self))) {
    /* This is no step of the user's to undo. */
    opf_history_reset(&self->history, job->query, opf_state_get_zoom(self));
    changes |= OPF_CHANGED_QUERY;
  }
  set_results(self, g_steal_pointer(&job->filter), g_steal_pointer(&job->findings));
  if (!keeps_selection)
    changes |= set_selection(self, (OpfSelection){OPF_NONE});
  announce(self, changes);
}

static const OpfJobKind filtering_job;

static void on_filtered(gpointer owner, gpointer result, gpointer input)
{
  OpfState *self = owner;
  OpfFiltering *job = input;

  if (!job->is_early) {
    show_results(self, job);
    return;
  }
  OpfFiltering rest = {opf_profile_ref(job->profile), opf_shortener_ref(job->shortener),
                       .query = opf_query_copy(job->query), .filter = opf_filter_ref(job->filter),
                       .known_waits = g_steal_pointer(&job->known_waits)};
  opf_jobs_start(self->jobs, self, &filtering_job, g_memdup2(&rest, sizeof rest));
  g_clear_pointer(&self->early_filter, opf_filter_unref);
  self->early_filter = g_steal_pointer(&job->filter);
  announce(self, OPF_CHANGED_EARLY_FILTER);
}

/* What is shown stays, so the query goes back to the one that it came from. */
static void on_filtering_failed(gpointer owner, const GError *error, gpointer input)
{
  OpfState *self = owner;

  opf_document_set(&self->next, NULL);
  self->next_is_another_run = FALSE;
  if (self->early_filter) {
    g_clear_pointer(&self->early_filter, opf_filter_unref);
    announce(self, OPF_CHANGED_EARLY_FILTER);
  }
  if (self->filter && !opf_query_equal(self->filter->query, opf_state_get_query(self))) {
    opf_history_push(&self->history, self->filter->query, opf_state_get_zoom(self));
    announce(self, OPF_CHANGED_QUERY);
  }
  opf_state_report_error(self, NULL, error);
}

static const OpfJobKind filtering_job = {
    N_("Adding up the samples…"),  opf_filtering_run, on_filtered, opf_filtering_free,
    .failed = on_filtering_failed,
};

static OpfQuery *carry_query_over(OpfState *self, const OpfProfile *profile)
{
  OpfQuery *query = opf_query_carry_over(opf_state_get_query(self), self->document.profile, profile,
                                         !self->follows_findings);
  g_autofree char *separation = g_settings_get_string(self->settings, "default-separation");
  for (guint i = 0; i < OPF_N_SEPARATIONS; i++)
    if (g_str_equal(separation, opf_separation_names[i]))
      query->separation = i;
  /* A recording that has only begun has no threads yet, but will. */
  if (!self->recording && !opf_separation_applies(query->separation, profile))
    query->separation = OPF_SEPARATE_NONE;
  return query;
}

static void choose_first_query(OpfState *self, OpfFiltering *job)
{
  const OpfKeptQuery *kept = opf_kept_queries_find(self->kept_queries, &self->next);

  job->query = kept ? opf_query_copy(kept->query) : carry_query_over(self, job->profile);
  job->prefers_waits = kept ? kept->prefers_waits : self->recording && self->options->off_cpu;
  job->follows_findings = kept ? kept->follows_findings : !job->query->event || job->prefers_waits;
}

static void keep_query(OpfState *self)
{
  if (self->document.profile && !opf_profile_is_partly_read(self->document.profile))
    opf_kept_queries_put(self->kept_queries, &self->document,
                         &(OpfKeptQuery){(OpfQuery *)opf_state_get_query(self),
                                         self->follows_findings, self->prefers_waits});
}

static gboolean has_many_samples(const OpfProfile *profile)
{
  gsize count = 0;

  for (OpfEventId event = 0; event < profile->n_events; event++)
    count += profile->samples[event].length;
  return count >= SAMPLES_WORTH_AN_EARLY_FILTER;
}

static void refilter(OpfState *self)
{
  const OpfProfile *profile = self->next.profile ? self->next.profile : self->document.profile;
  if (!profile)
    return;

  OpfFiltering *job = g_new0(OpfFiltering, 1);
  job->profile = opf_profile_ref(profile);
  job->shortener = opf_shortener_ref(self->shortener);
  /* For a new query, an ordinary filter is ready sooner. The next update catches up with it. */
  if (self->memo && self->next.profile &&
      opf_query_equal(self->filter->query, opf_state_get_query(self)))
    job->memo = opf_memo_ref(self->memo);
  if (self->next_is_another_run) {
    choose_first_query(self, job);
  } else {
    job->query = opf_query_copy(opf_state_get_query(self));
    job->follows_findings = self->follows_findings;
    job->prefers_waits = self->prefers_waits;
    job->is_early = !self->next.profile && !job->follows_findings && has_many_samples(profile);
  }
  /* The baseline is asked the same query. */
  job->may_show_waits = !self->baseline.profile || opf_has_wall_clock(self->baseline.profile);
  job->known_waits = self->findings ? opf_waits_ref(self->findings->waits) : NULL;
  opf_jobs_start(self->jobs, self, &filtering_job, job);
}

static void adopt(OpfState *self, OpfDocument *place, const OpfDocument *document)
{
  g_autoptr(OpfProfile) profile =
      document ? opf_binaries_apply_own(self->settings, document->profile) : NULL;
  opf_document_set(place,
                   document ? &(OpfDocument){profile, document->path, document->title} : NULL);
}

static void adopt_next(OpfState *self, const OpfDocument *document)
{
  adopt(self, &self->next, document);
  self->next_is_growing = self->growing_path && opf_document_is_from(document, self->growing_path);
}

void opf_state_open(OpfState *self, const OpfDocument *document)
{
  keep_query(self);
  g_clear_pointer(&self->memo, opf_memo_unref);
  adopt_next(self, document);
  self->next_is_another_run = TRUE;
  self->next_keeps_zoom = FALSE;
  refilter(self);
}

void opf_state_open_rest(OpfState *self, const OpfDocument *document)
{
  const OpfProfile *latest = self->next.profile ?: self->document.profile;
  gboolean shows_start = !self->next_is_another_run;

  if (!latest || !opf_profile_is_partly_read(latest))
    return;
  if (shows_start && opf_state_can_travel(self, -1))
    opf_kept_queries_put(self->kept_queries, document,
                         &(OpfKeptQuery){(OpfQuery *)opf_state_get_query(self)});
  opf_state_open(self, document);
  self->next_keeps_zoom = shows_start;
}

void opf_state_close(OpfState *self)
{
  g_autoptr(OpfQuery) everything = opf_query_new();

  keep_query(self);
  opf_jobs_cancel(self->jobs, self, &filtering_job);
  opf_document_set(&self->next, NULL);
  self->next_is_another_run = FALSE;
  opf_document_set(&self->document, NULL);
  set_results(self, NULL, NULL);
  g_clear_pointer(&self->memo, opf_memo_unref);
  g_clear_pointer(&self->shortener, opf_shortener_unref);
  self->shortener = opf_shortener_new(OPF_MANY_STACKS);
  set_selection(self, (OpfSelection){OPF_NONE});
  opf_history_reset(&self->history, everything, NULL);
  announce(self, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_TITLE | OPF_CHANGED_QUERY |
                     OPF_CHANGED_FILTER | OPF_CHANGED_ZOOM | OPF_CHANGED_SELECTION);
}

static void update_profile(OpfState *self, const OpfProfile *profile, gboolean is_growing)
{
  /* The run that is being opened may be this one again. */
  if (!self->document.profile ||
      (self->next_is_another_run &&
       !(self->document.path && opf_document_is_from(&self->next, self->document.path))))
    return;
  if (!is_growing)
    g_clear_pointer(&self->memo, opf_memo_unref);
  else if (!self->memo)
    self->memo = opf_memo_new();
  adopt_next(self,
             &(OpfDocument){(OpfProfile *)profile, self->document.path, self->document.title});
  refilter(self);
}

void opf_state_update_profile(OpfState *self, const OpfProfile *profile)
{
  update_profile(self, profile, FALSE);
}

void opf_state_follow_profile(OpfState *self, const OpfProfile *snapshot)
{
  update_profile(self, snapshot, TRUE);
}

void opf_state_set_growing(OpfState *self, const char *path)
{
  g_free(self->growing_path);
  self->growing_path = g_strdup(path);
}

gboolean opf_state_is_growing(OpfState *self)
{
  return self->document.profile && self->is_growing;
}

gboolean opf_state_is_filtering(OpfState *self)
{
  return self->next.profile != NULL;
}

void opf_state_retitle(OpfState *self, const char *path, const char *title)
{
  OpfDocument *documents[] = {&self->document, &self->next, &self->baseline};

  for (gsize i = 0; i < G_N_ELEMENTS(documents); i++)
    if (g_strcmp0(documents[i]->path, path) == 0)
      opf_document_set(documents[i],
                       &(OpfDocument){documents[i]->profile, (char *)path, (char *)title});
  announce(self, OPF_CHANGED_TITLE);
}

static void set_baseline(OpfState *self, const OpfDocument *document, gboolean is_automatic)
{
  adopt(self, &self->baseline, document);
  if (self->follows_findings && opf_state_get_query(self)->event)
    refilter(self);
  self->baseline_is_automatic = is_automatic;
  announce(self, OPF_CHANGED_BASELINE | OPF_CHANGED_TITLE);
}

void opf_state_set_baseline(OpfState *self, const OpfDocument *document)
{
  set_baseline(self, document, FALSE);
}

void opf_state_offer_baseline(OpfState *self, const OpfDocument *document)
{
  set_baseline(self, document, TRUE);
}

void opf_state_set_query(OpfState *self, const OpfQuery *query)
{
  const OpfQuery *old = opf_state_get_query(self);
  if (opf_query_equal(query, old))
    return;

  /* A zoom names a path from the root, which these would change. */
  gboolean same_shape = opf_query_transforms_equal(query, old) &&
                        query->inverted == old->inverted && query->separation == old->separation;
  self->follows_findings = FALSE;
  opf_history_push(&self->history, query, same_shape ? opf_state_get_zoom(self) : NULL);
  refilter(self);
  announce(self, OPF_CHANGED_QUERY | (same_shape ? 0 : OPF_CHANGED_ZOOM));
}

void opf_state_set_zoom(OpfState *self, const char *const *path)
{
  if (opf_paths_equal(path, opf_state_get_zoom(self)))
    return;
  opf_history_push(&self->history, opf_state_get_query(self), path);
  announce(self, OPF_CHANGED_ZOOM);
}

gboolean opf_state_can_travel(OpfState *self, int steps)
{
  return self->history.current + steps < self->history.places->len;
}

void opf_state_travel(OpfState *self, int steps)
{
  if (!opf_state_can_travel(self, steps))
    return;

  const OpfQuery *old = opf_state_get_query(self);
  self->follows_findings = FALSE;
  self->history.current += steps;
  gboolean same_query = opf_query_equal(old, opf_state_get_query(self));
  if (!same_query)
    refilter(self);
  announce(self, OPF_CHANGED_ZOOM | (same_query ? 0 : OPF_CHANGED_QUERY));
}

/* A view may still show the previous run, whose ids mean nothing in this one. */
static void select_for_user(OpfState *self, OpfSelection value)
{
  const OpfProfile *profile = self->document.profile;
  if (profile && (value.function == OPF_NONE || value.function < profile->n_functions) &&
      (value.file == OPF_NONE || value.file < profile->n_files) && set_selection(self, value))
    announce(self, OPF_CHANGED_SELECTION);
}

void opf_state_select(OpfState *self, OpfFunctionId function)
{
  select_for_user(self, (OpfSelection){function, OPF_NONE});
}

void opf_state_select_line(OpfState *self, OpfFunctionId function, OpfFileId file, guint32 line)
{
  select_for_user(self, (OpfSelection){function, file, line});
}

void opf_state_select_path(OpfState *self, OpfFunctionId function, const char *const *path)
{
  select_for_user(self, (OpfSelection){function, OPF_NONE, .path = (GStrv)path});
}

void opf_state_set_search(OpfState *self, GRegex *search)
{
  g_autoptr(GRegex) old = self->search;
  self->search = search ? g_regex_ref(search) : NULL;
  if (old != search)
    announce(self, OPF_CHANGED_SEARCH);
}

void opf_state_set_options(OpfState *self, const OpfRecordOptions *options)
{
  OpfRecordOptions *copy = opf_record_options_copy(options);
  opf_record_options_free(self->options);
  self->options = copy;
  opf_settings_save_options(self->settings, self->options);
  announce(self, OPF_CHANGED_OPTIONS);
}

void opf_state_set_recording(OpfState *self, gboolean recording)
{
  self->recording = recording;
  if (!recording) {
    opf_state_set_growing(self, NULL);
    self->is_growing = self->next_is_growing = FALSE;
  }
  announce(self, OPF_CHANGED_RECORDING);
}

void opf_state_report(OpfState *self, const OpfProblem *problem)
{
  g_signal_emit(self, signals[PROBLEM], 0, problem);
}

void opf_state_report_error(OpfState *self, const char *title, const GError *error)
{
  if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    opf_state_report(self, &(OpfProblem){title, error->message});
}

void opf_state_notify(OpfState *self, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_signal_emit(self, signals[NOTICE], 0, text);
}

GSettings *opf_state_get_settings(OpfState *self)
{
  return self->settings;
}

OpfJobs *opf_state_get_jobs(OpfState *self)
{
  return self->jobs;
}

const OpfProfile *opf_state_get_profile(OpfState *self)
{
  return self->document.profile;
}

const OpfFilter *opf_state_get_filter(OpfState *self)
{
  return self->filter;
}

const OpfFilter *opf_state_get_early_filter(OpfState *self)
{
  return self->early_filter ? self->early_filter : self->filter;
}

const OpfFindings *opf_state_get_findings(OpfState *self)
{
  return self->findings;
}

const OpfDocument *opf_state_get_document(OpfState *self)
{
  return &self->document;
}

const OpfDocument *opf_state_get_baseline(OpfState *self)
{
  static const OpfDocument none;
  gboolean applies = !self->baseline_is_automatic || !self->document.profile ||
                     opf_documents_share_command(&self->baseline, &self->document);

  return applies ? &self->baseline : &none;
}

const OpfQuery *opf_state_get_query(OpfState *self)
{
  return opf_history_current(&self->history)->query;
}

const char *const *opf_state_get_zoom(OpfState *self)
{
  return (const char *const *)opf_history_current(&self->history)->zoom;
}

const OpfSelection *opf_state_get_selection(OpfState *self)
{
  return &self->selection;
}

GRegex *opf_state_get_search(OpfState *self)
{
  return self->search;
}

const OpfRecordOptions *opf_state_get_options(OpfState *self)
{
  return self->options;
}

gboolean opf_state_is_recording(OpfState *self)
{
  return self->recording;
}

static void on_job_failed(OpfState *self, const GError *error)
{
  opf_state_report_error(self, NULL, error);
}

OpfState *opf_state_new(GSettings *settings)
{
  OpfState *self = g_object_new(OPF_TYPE_STATE, NULL);
  self->settings = g_object_ref(settings);
  self->options = opf_settings_load_options(settings);
  return self;
}

static void opf_state_finalize(GObject *object)
{
  OpfState *self = OPF_STATE(object);

  opf_document_set(&self->document, NULL);
  opf_document_set(&self->baseline, NULL);
  opf_document_set(&self->next, NULL);
  set_results(self, NULL, NULL);
  g_clear_pointer(&self->memo, opf_memo_unref);
  opf_shortener_unref(self->shortener);
  opf_history_clear(&self->history);
  g_hash_table_unref(self->kept_queries);
  g_free(self->growing_path);
  g_strfreev(self->selection.path);
  g_clear_pointer(&self->search, g_regex_unref);
  opf_record_options_free(self->options);
  g_object_unref(self->jobs);
  g_object_unref(self->settings);
  G_OBJECT_CLASS(opf_state_parent_class)->finalize(object);
}

static guint add_signal(const char *name, GType argument)
{
  return g_signal_new(name, OPF_TYPE_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                      argument);
}

static void opf_state_class_init(OpfStateClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_state_finalize;
  signals[CHANGED] = add_signal("changed", G_TYPE_UINT);
  signals[PROBLEM] = add_signal("problem", G_TYPE_POINTER);
  signals[NOTICE] = add_signal("notice", G_TYPE_STRING);
}

static void opf_state_init(OpfState *self)
{
  self->jobs = opf_jobs_new();
  self->kept_queries = opf_kept_queries_new();
  g_signal_connect_object(self->jobs, "failed", G_CALLBACK(on_job_failed), self, G_CONNECT_SWAPPED);
  opf_state_close(self);
}
