#include "config.h"

#include "views/runs/run-row.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/brief.h"
#include "events/simulated.h"
#include "present/messages/amounts.h"
#include "query/compare/figures.h"
#include "state/command-line.h"
#include "state/run-groups.h"
#include "widgets/view.h"

static char *format_date(gint64 date, gboolean whole)
{
  g_autoptr(GDateTime) then = g_date_time_new_from_unix_local(date / G_USEC_PER_SEC);
  g_autoptr(GDateTime) now = g_date_time_new_now_local();

  if (!date || !then)
    return g_strdup("");
  gboolean today = g_date_time_get_year(then) == g_date_time_get_year(now) &&
                   g_date_time_get_day_of_year(then) == g_date_time_get_day_of_year(now);
  /* Translators: formats of g_date_time_format(), for a run of today and of another day. */
  return g_date_time_format(then, whole ? "%c" : today ? _("%H:%M") : _("%b %-e, %H:%M"));
}

static char *new_tooltip(const OpfListedRun *run)
{
  const OpfRun *launch = opf_document_launch(&run->document);
  g_autofree char *line = launch ? opf_command_line_of_run(launch->command) : NULL;
  const char *origin = run->saved ? line : run->document.path;
  g_autofree char *subject = opf_text_brief_markup(origin ? origin : run->document.title);
  g_autofree char *date = format_date(run->date, TRUE);
  g_auto(GStrv) notes = g_strsplit(opf_profile_label(run->document.profile).notes, "\n", 20);
  GString *markup = g_string_new(NULL);

  g_string_printf(markup, "<b>%s</b>%s%s", subject, *date ? "\n" : "", date);
  for (char **note = notes; *note; note++) {
    g_autofree char *text = opf_text_brief_markup(*note);
    g_string_append_printf(markup, "\n<i>%s</i>", text);
  }
  return g_string_free(markup, FALSE);
}

static char *describe(const OpfListedRun *run, const OpfRepeats *repeats)
{
  const OpfRun *launch = opf_document_launch(&run->document);
  gboolean is_simulated = launch && opf_run_is_simulated(launch);
  double duration = opf_repeats_mean(repeats).elapsed;
  g_autofree char *time =
      is_simulated ? g_strdup(C_("run", "Simulated")) : opf_format_duration(duration);

  if (run->growing)
    return g_strdup(_("Recording…"));
  if (run->interrupted)
    return g_strdup(_("Interrupted"));
  if (repeats->failed != OPF_NONE)
    return g_strdup_printf(_("%s, failed"), time);
  if (duration > 0 && repeats->length > 1)
    /* Translators: the number of runs, and their mean time. */
    return g_strdup_printf(_("%u × %s"), repeats->length, time);
  return duration > 0 || is_simulated ? g_steal_pointer(&time) : g_strdup(_("Opened file"));
}

/* The change in elapsed time, with a colour only where the Compare page would call it one. */
static GtkWidget *new_badge(const OpfListedRun *run, const OpfRepeats *repeats,
                            const OpfDocument *baseline, const OpfRepeats *before)
{
  if (opf_document_is_from(baseline, run->document.path))
    return opf_label_new(_("baseline"), "baseline");
  if (run->growing || run->interrupted || !opf_documents_share_command(baseline, &run->document) ||
      !before->is_whole || !repeats->is_whole)
    return NULL;

  OpfFigureChange elapsed = opf_compare_elapsed(before, repeats);
  if (elapsed.verdict == OPF_VERDICT_UNFAIR || elapsed.before <= 0 || elapsed.after <= 0)
    return NULL;
  double change = elapsed.after / elapsed.before - 1;
  const char *colour = change < 0 ? "gain" : "loss";
  g_autofree char *text =
      g_strdup_printf(change < 0 ? _("−%.0f%%") : _("+%.0f%%"), 100 * fabs(change));
  return opf_label_new(text, elapsed.verdict == OPF_VERDICT_REAL ? colour : NULL);
}

static GtkWidget *new_caption(const char *text)
{
  GtkWidget *label = opf_label_new(text, "caption");
  opf_widget_set_class(label, "dim-label", TRUE);
  return label;
}

static void add_line(GtkWidget *row, GtkWidget *start, GtkWidget *end)
{
  GtkWidget *line = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "spacing", 6, NULL);

  gtk_box_pack_start(GTK_BOX(line), start, TRUE, TRUE, 0);
  if (end) {
    gtk_label_set_ellipsize(GTK_LABEL(end), PANGO_ELLIPSIZE_NONE);
    gtk_container_add(GTK_CONTAINER(line), end);
  }
  gtk_container_add(GTK_CONTAINER(row), line);
}

GtkWidget *opf_run_group_header_new(const OpfListedRun *run)
{
  const OpfRun *launch = run->saved ? opf_document_launch(&run->document) : NULL;
  g_autofree char *title = opf_listed_run_group_title(run);
  GtkWidget *header = opf_label_new(title, "run-group");

  if (launch) {
    g_autofree char *line = opf_command_line_of_run(launch->command);
    g_autofree char *command = opf_text_brief_markup(line);
    g_autofree char *folder = opf_text_brief_markup(launch->directory);
    g_autofree char *tooltip = g_strdup_printf("<b>%s</b>\n%s", command, folder);
    gtk_widget_set_tooltip_markup(header, tooltip);
  }
  return header;
}

GtkWidget *opf_run_row_new(const OpfListedRun *run, OpfState *state, const OpfRepeats *before)
{
  const OpfDocument *open = opf_state_get_document(state);
  /* A summary knows nothing of pauses, nor of waits for a CPU. */
  gboolean is_open = opf_document_is_from(open, run->document.path) &&
                     open->profile->n_runs == run->document.profile->n_runs &&
                     !opf_state_is_recording(state);
  g_autoptr(OpfRepeats) repeats = opf_repeats_new(is_open ? open->profile : run->document.profile);
  g_autofree char *tooltip = new_tooltip(run);
  g_autofree char *date = format_date(run->date, FALSE);
  g_autofree char *details = describe(run, repeats);
  g_autofree char *notes =
      g_strdelimit(g_strdup(opf_profile_label(run->document.profile).notes), "\n", ' ');
  g_autofree char *name = opf_listed_run_name(run);
  /* The group's header has the command already. */
  gboolean has_name = !run->saved || *opf_profile_label(run->document.profile).title;
  GtkWidget *badge = new_badge(run, repeats, opf_state_get_baseline(state), before);
  GtkWidget *row = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "orientation",
                                GTK_ORIENTATION_VERTICAL, "tooltip-markup", tooltip, NULL);

  if (badge)
    opf_widget_set_class(badge, "badge", TRUE);
  add_line(row, opf_label_new(has_name || !*date ? name : date, "run-title"), NULL);
  add_line(row, new_caption(details), badge);
  if (*notes) {
    g_autofree char *plain = opf_text_brief(notes);
    add_line(row, new_caption(plain), NULL);
  }
  return row;
}
