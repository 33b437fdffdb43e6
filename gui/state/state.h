/* What the window shows: the open profile, the one filter, the one selection, the search and the
 * options of the next recording. Use it on the main thread. What a getter returns is valid until
 * the state next changes: take a reference or a copy to keep it. Setters copy.
 *
 * Signals:
 *   "changed" (guint changes)             views use opf_view_watch() of widgets/view.h instead
 *   "problem" (const OpfProblem *)        something to show in the window's banner
 *   "notice" (const char *text)           something to mention for a moment */
#pragma once

#include "query/account/findings.h"
#include "recorder/options.h"
#include "state/document.h"
#include "state/jobs.h"

typedef enum {
  OPF_CHANGED_RUN = 1 << 0,     /* another profile is open, or none: forget ids and positions */
  OPF_CHANGED_PROFILE = 1 << 1, /* with the above, or alone for a later snapshot of the same run */
  OPF_CHANGED_QUERY = 1 << 2,   /* at once; the filter follows */
  OPF_CHANGED_FILTER = 1 << 3,  /* and the findings; a new profile always brings a new filter */
  OPF_CHANGED_ZOOM = 1 << 4,
  OPF_CHANGED_SELECTION = 1 << 5,
  OPF_CHANGED_SEARCH = 1 << 6,
  OPF_CHANGED_BASELINE = 1 << 7,
  OPF_CHANGED_OPTIONS = 1 << 8,
  OPF_CHANGED_RECORDING = 1 << 9,
  OPF_CHANGED_TITLE = 1 << 10, /* of the profile or the baseline */
  OPF_CHANGED_EARLY_FILTER = 1 << 11,
} OpfChanges;

/* In the open profile's ids. */
typedef struct {
  OpfFunctionId function; /* OPF_NONE if nothing is selected */
  OpfFileId file;         /* OPF_NONE to leave it to the source pane, which finds the hot line */
  guint32 line;
  GStrv path;         /* from opf_tree_path() if one node is meant, else NULL */
  gboolean automatic; /* it is the finding, and follows that until the user selects something */
} OpfSelection;

/* A way out of a problem: a button's label, and the detailed name of the action behind it. */
typedef struct {
  const char *label, *action;
} OpfRemedy;

typedef struct {
  const char *title;     /* may be NULL */
  const char *message;   /* plain text */
  OpfRemedy remedies[2]; /* unused ones are zero */
} OpfProblem;

#define OPF_TYPE_STATE (opf_state_get_type())
G_DECLARE_FINAL_TYPE(OpfState, opf_state, OPF, STATE, GObject)

OpfState *opf_state_new(GSettings *settings);

GSettings *opf_state_get_settings(OpfState *self);
OpfJobs *opf_state_get_jobs(OpfState *self);

/* The profile, its filter and its findings change together, and are NULL together. The filter's own
 * profile may be shortened, and must then not be saved: see model/shortener.h. While the
 * profile grows, the filter may be live, and then has no cells: see query/filter/filter.h. */
const OpfProfile *opf_state_get_profile(OpfState *self);
const OpfFilter *opf_state_get_filter(OpfState *self);
const OpfFindings *opf_state_get_findings(OpfState *self);
const OpfDocument *opf_state_get_document(OpfState *self);

/* The findings of a large profile take much longer than its filter. While they are being made, this
 * is already the new query's filter, for a view that needs no more. Else it is the one above. */
const OpfFilter *opf_state_get_early_filter(OpfState *self);

/* Shows another profile, as soon as its filter is ready. One that was open before gets its query
 * back; for a new one, transforms stay if it is a run of the same command. Until the user changes
 * the query, it shows waits if the first finding is one, or if the recording asked for them. */
void opf_state_open(OpfState *self, const OpfDocument *document);
void opf_state_close(OpfState *self);

/* Opens the whole of a capture whose start is open, with the user's query and zoom. It does nothing
 * if something else has been opened since. */
void opf_state_open_rest(OpfState *self, const OpfDocument *document);

/* Shows a later snapshot of the open profile, or a version of it with better names. The query, the
 * zoom and the selection stay. */
void opf_state_update_profile(OpfState *self, const OpfProfile *profile);

/* The same for a capture that is still being written. From the second call in a row on, the filter
 * is live. All those snapshots must come from one builder. */
void opf_state_follow_profile(OpfState *self, const OpfProfile *snapshot);

/* Tells that a profile from `path` that is given from now on is only a part of its run. NULL ends
 * that, as does the end of the recording. */
void opf_state_set_growing(OpfState *self, const char *path);

/* Whether the open profile is such a part. That changes with the filter or the recording. */
gboolean opf_state_is_growing(OpfState *self);

/* Whether a profile that was given to one of those above is still to be shown. */
gboolean opf_state_is_filtering(OpfState *self);

/* Retitles the open profile and the baseline, where they came from `path`. */
void opf_state_retitle(OpfState *self, const char *path, const char *title);

const OpfDocument *opf_state_get_baseline(OpfState *self);

/* NULL unpins it. */
void opf_state_set_baseline(OpfState *self, const OpfDocument *document);

/* Sets a baseline that the user did not choose. It counts only for runs of its own command. */
void opf_state_offer_baseline(OpfState *self, const OpfDocument *document);

/* Never NULL. To change it, set a changed copy: each one is a step in the history, so a drag sets
 * it once, at its end. */
const OpfQuery *opf_state_get_query(OpfState *self);
void opf_state_set_query(OpfState *self, const OpfQuery *query);

/* The node that the flame graph is zoomed to, from opf_tree_path(), or NULL. It is in the history
 * too. */
const char *const *opf_state_get_zoom(OpfState *self);
void opf_state_set_zoom(OpfState *self, const char *const *path);

/* `steps` is -1 for back and 1 for forward. */
gboolean opf_state_can_travel(OpfState *self, int steps);
void opf_state_travel(OpfState *self, int steps);

/* Never NULL. */
const OpfSelection *opf_state_get_selection(OpfState *self);

/* Selects a function. OPF_NONE goes back to the finding. */
void opf_state_select(OpfState *self, OpfFunctionId function);
void opf_state_select_line(OpfState *self, OpfFunctionId function, OpfFileId file, guint32 line);
void opf_state_select_path(OpfState *self, OpfFunctionId function, const char *const *path);

/* From opf_search_new(); NULL while nothing is searched for. */
GRegex *opf_state_get_search(OpfState *self);
void opf_state_set_search(OpfState *self, GRegex *search);

/* Never NULL. They are saved, but for the target. `command` follows the command entry; the
 * output and the environment are filled in when a recording starts. */
const OpfRecordOptions *opf_state_get_options(OpfState *self);
void opf_state_set_options(OpfState *self, const OpfRecordOptions *options);

/* Whether a recording is under way, from the press of Record until its capture is whole. */
gboolean opf_state_is_recording(OpfState *self);
void opf_state_set_recording(OpfState *self, gboolean recording);

void opf_state_report(OpfState *self, const OpfProblem *problem);

/* Reports a failure, unless it is G_IO_ERROR_CANCELLED. `title` may be NULL. */
void opf_state_report_error(OpfState *self, const char *title, const GError *error);

/* Mentions something for a moment, such as "Copied". It is plain text. */
void opf_state_notify(OpfState *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
