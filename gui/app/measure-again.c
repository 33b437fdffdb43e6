#include "config.h"

#include "app/measure-again.h"

#include <glib/gi18n.h>

#include "state/machine.h"
#include "state/repeatable.h"
#include "widgets/view.h"

#define WANTED_RUNS 5

struct OpfMeasuring {
  const OpfParts *parts;
  OpfRecording *recording;
  /* While the baseline is repeated: the run whose turn is next, and how many the baseline will
   * have.
   */
  OpfDocument later;
  guint32 n_baseline_runs;
  guint idle;
};

static int runs_to_add(const OpfDocument *document)
{
  guint32 n_runs = document->profile->n_runs;
  return n_runs < WANTED_RUNS ? WANTED_RUNS - (int)n_runs : WANTED_RUNS;
}

/* The command in somebody else's capture is not ours to run. */
static gboolean is_ours(OpfMeasuring *self, const OpfDocument *document)
{
  const OpfListedRun *run = opf_runs_find(self->parts->runs, document);
  return run && run->saved && opf_document_launch(document);
}

static void choose_to_launch(OpfState *state)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_copy(opf_state_get_options(state));

  opf_options_aim_at_command(options);
  opf_state_set_options(state, options);
}

static gboolean after_baseline(gpointer data)
{
  OpfMeasuring *self = data;
  OpfState *state = self->parts->state;
  const OpfDocument *open = opf_state_get_document(state);
  OpfDocument later = self->later;
  gboolean is_whole = FALSE;

  self->idle = 0;
  self->later = (OpfDocument){0};
  if (open->path && opf_document_is_from(opf_state_get_baseline(state), open->path)) {
    const OpfRun *last = opf_document_launch(open);
    is_whole = open->profile->n_runs == self->n_baseline_runs && last &&
               last->outcome == OPF_OUTCOME_EXITED;
    opf_state_set_baseline(state, open);
  }
  if (!is_whole || !opf_recording_add_runs(self->recording, &later, runs_to_add(&later)))
    opf_state_open(state, &later);
  opf_document_set(&later, NULL);
  return G_SOURCE_REMOVE;
}

static void repeat_baseline(OpfMeasuring *self)
{
  OpfState *state = self->parts->state;
  const OpfDocument *baseline = opf_state_get_baseline(state);

  self->n_baseline_runs = baseline->profile->n_runs + (guint32)runs_to_add(baseline);
  if (opf_recording_add_runs(self->recording, baseline, runs_to_add(baseline)))
    opf_document_set(&self->later, opf_state_get_document(state));
}

static void measure_again(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfMeasuring *self = data;
  OpfState *state = self->parts->state;
  const OpfDocument *open = opf_state_get_document(state);
  const OpfDocument *baseline = opf_state_get_baseline(state);

  if (!opf_document_is_repeatable(open)) {
    opf_state_report(state, &(OpfProblem){_("This run cannot be repeated"),
                                          _("The program or one of its files has changed since."),
                                          {{_("Run Again"), "win.run-again"}}});
    return;
  }
  choose_to_launch(state);
  if (is_ours(self, baseline) && opf_baseline_is_repeatable(baseline, open))
    repeat_baseline(self);
  else if (opf_recording_add_runs(self->recording, open, runs_to_add(open)))
    opf_state_notify(state, "%s",
                     _("Only this run is repeated, as the baseline's program may be gone"));
}

static void enable_action(OpfMeasuring *self)
{
  OpfState *state = self->parts->state;

  opf_enable_action(self->parts->window, "measure-again",
                    !opf_state_is_recording(state) && opf_state_get_baseline(state)->profile &&
                        is_ours(self, opf_state_get_document(state)));
}

static void on_state_changed(OpfMeasuring *self)
{
  enable_action(self);
  /* The recording that has just ended is still putting its things away. */
  if (self->later.profile && !self->idle && !opf_state_is_recording(self->parts->state))
    self->idle = g_idle_add(after_baseline, self);
}

OpfMeasuring *opf_measuring_new(const OpfParts *parts, OpfRecording *recording)
{
  static const GActionEntry entries[] = {{"measure-again", measure_again}};
  OpfMeasuring *self = g_memdup2(&(OpfMeasuring){parts, recording}, sizeof *self);

  opf_add_actions(parts->window, entries, self);
  g_signal_connect_swapped(parts->state, "changed", G_CALLBACK(on_state_changed), self);
  g_signal_connect_swapped(parts->runs, "changed", G_CALLBACK(enable_action), self);
  enable_action(self);
  return self;
}

void opf_measuring_free(OpfMeasuring *self)
{
  g_signal_handlers_disconnect_by_data(self->parts->state, self);
  g_signal_handlers_disconnect_by_data(self->parts->runs, self);
  g_clear_handle_id(&self->idle, g_source_remove);
  opf_document_set(&self->later, NULL);
  g_free(self);
}
