#include "config.h"

#include "app/files.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/output.h"
#include "dialogs/report/report-dialog.h"
#include "formats/export.h"
#include "state/lab-answers.h"
#include "views/flame/flame-view.h"
#include "views/labs/lab-cards.h"
#include "views/labs/lab-outline.h"
#include "views/time-chart/time-chart-view.h"
#include "widgets/choose.h"
#include "widgets/view.h"

typedef struct {
  OpfFilter *filter;
  OpfQuery *query;               /* in place of the filter's, or NULL */
  const OpfExportFormat *format; /* NULL for a picture */
  cairo_surface_t *picture;
  OpfProfile *baseline;
  OpfHandIn *hand_in;
  char *title, *author, *notes, *path;
  gboolean unfiltered, without_source, with_arguments, icicle;
} Export;

static void free_export(gpointer data)
{
  g_autofree Export *job = data;
  opf_filter_unref(job->filter);
  g_clear_pointer(&job->query, opf_query_free);
  g_clear_pointer(&job->picture, cairo_surface_destroy);
  g_clear_pointer(&job->baseline, opf_profile_unref);
  g_clear_pointer(&job->hand_in, opf_hand_in_free);
  g_free(job->title);
  g_free(job->author);
  g_free(job->notes);
  g_free(job->path);
}

static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned length)
{
  /* The commit reports a failed write. */
  fwrite(bytes, 1, length, stream);
  return CAIRO_STATUS_SUCCESS;
}

static gboolean write_picture(const Export *job, GError **error)
{
  g_autoptr(OpfOutput) output = opf_output_open(job->path, OPF_MODE_SHARED, error);
  if (!output)
    return FALSE;

  cairo_status_t status =
      cairo_surface_write_to_png_stream(job->picture, write_bytes, opf_output_stream(output));
  if (status != CAIRO_STATUS_SUCCESS)
    return opf_fail(error, OPF_ERROR_FAILED, _("Cannot make the picture: %s"),
                    cairo_status_to_string(status));
  return opf_output_commit(output, error);
}

static gpointer write_file(gpointer input, const OpfProgress *progress, GError **error)
{
  Export *job = input;
  if (!job->format)
    return write_picture(job, error) ? job : NULL;

  g_autoptr(OpfFilter) filter =
      job->unfiltered || job->query
          ? opf_filter_new(job->filter->profile, job->query, progress->cancellable, error)
          : opf_filter_ref(job->filter);
  OpfExport request = {filter,
                       job->unfiltered ? NULL : job->title,
                       job->without_source,
                       .icicle = job->icicle,
                       .baseline = job->baseline,
                       .author = job->author,
                       .notes = job->notes,
                       .hand_in = job->hand_in,
                       .cancellable = progress->cancellable,
                       .with_arguments = job->with_arguments,
                       .is_confirmed = TRUE};
  return filter && opf_export(&request, job->format, job->path, error) ? job : NULL;
}

static void on_written(gpointer state, gpointer result, gpointer input)
{
  Export *job = input;
  g_autofree char *name = g_filename_display_basename(job->path);
  opf_state_notify(state, _("Saved “%s”"), name);
}

static void on_failed(gpointer state, const GError *error, gpointer input)
{
  opf_state_report_error(state, _("The file was not saved"), error);
}

static void on_path_chosen(gpointer window, const char *const *paths, gpointer state)
{
  static const OpfJobKind kind = {N_("Saving…"), write_file, on_written, free_export,
                                  NULL,          on_failed,  TRUE};
  Export *job = g_object_steal_data(window, "export");

  job->path = g_strdup(paths[0]);
  job->with_arguments = opf_choice_was_checked(window);
  opf_jobs_start(opf_state_get_jobs(state), state, &kind, job);
}

/* Takes what `value` holds. */
static void ask_for_path(const OpfParts *parts, const char *question, Export value)
{
  Export *job = g_memdup2(&value, sizeof value);

  job->filter = opf_filter_ref(opf_state_get_filter(parts->state));
  if (!job->title)
    job->title = opf_document_title_to_share(opf_state_get_document(parts->state));
  job->icicle = g_settings_get_boolean(opf_state_get_settings(parts->state), "flame-icicle");

  const char *folder = opf_lab_work_has_run(parts->lab, opf_state_get_document(parts->state))
                           ? opf_lab_work_get_folder(parts->lab)
                           : NULL;
  const char *extension = job->format ? job->format->extension : ".png";
  g_autofree char *name =
      g_strconcat(job->title, g_str_has_suffix(job->title, extension) ? "" : extension, NULL);
  g_object_set_data_full(G_OBJECT(parts->window), "export", job, free_export);
  opf_choose(
      parts->window,
      &(OpfChoice){GTK_FILE_CHOOSER_ACTION_SAVE, question, g_strdelimit(name, "/", '-'), folder,
                   .check_box =
                       job->format
                           ? _("Keep whole command lines and log messages, which may hold secrets")
                           : NULL},
      on_path_chosen, parts->state);
}

static void save(GSimpleAction *action, GVariant *with_source, gpointer parts)
{
  ask_for_path(parts, _("Save a Copy"),
               (Export){.format = opf_export_format_named("opflame"),
                        .unfiltered = TRUE,
                        .without_source = !g_variant_get_boolean(with_source)});
}

/* The baseline, unless there is none, it is the open run, or that is still being recorded. */
static const OpfDocument *find_other_run(OpfState *state)
{
  const OpfDocument *baseline = opf_state_get_baseline(state),
                    *open = opf_state_get_document(state);
  gboolean is_open = baseline->profile == open->profile ||
                     (open->path && opf_document_is_from(baseline, open->path));

  return baseline->profile && !is_open && !opf_state_is_growing(state) ? baseline : NULL;
}

/* NULL unless the open run is the lab's. The lab remembers the student's name. */
static OpfHandIn *hand_in_lab(const OpfParts *parts, const char *author)
{
  if (!opf_lab_work_has_run(parts->lab, opf_state_get_document(parts->state)))
    return NULL;
  opf_lab_work_save(parts->lab);
  opf_lab_answer_set(opf_lab_work_get_folder(parts->lab), OPF_ANSWER_NAME, NULL, author, NULL);
  return opf_lab_hand_in_new(parts->lab);
}

static void tell_of_lab(const OpfParts *parts, OpfReportDialog *dialog)
{
  if (!opf_lab_work_has_run(parts->lab, opf_state_get_document(parts->state))) {
    opf_report_dialog_set_lab(dialog, NULL, "");
    return;
  }
  opf_lab_work_save(parts->lab);
  OpfHandIn *hand_in = opf_lab_hand_in_new(parts->lab);
  g_autofree char *name = opf_lab_answer_get(opf_lab_work_get_folder(parts->lab), OPF_ANSWER_NAME);
  opf_report_dialog_set_lab(dialog, hand_in, name);
  opf_hand_in_free(hand_in);
}

static void on_report_answered(OpfReportDialog *dialog, int response, const OpfParts *parts)
{
  if (response != GTK_RESPONSE_ACCEPT || !opf_state_get_filter(parts->state))
    return;

  OpfReportAnswers answers = opf_report_dialog_get_answers(dialog);
  const OpfDocument *baseline = answers.compares ? find_other_run(parts->state) : NULL;
  if (!*answers.title)
    g_clear_pointer(&answers.title, g_free);
  ask_for_path(parts, _("Save a Report"),
               (Export){.format = opf_export_format_named("html"),
                        .baseline = baseline ? opf_profile_ref(baseline->profile) : NULL,
                        .title = answers.title,
                        .author = answers.author,
                        .notes = answers.notes,
                        .hand_in = hand_in_lab(parts, answers.author),
                        .without_source = !answers.with_source});
}

static void ask_about_report(OpfParts *parts)
{
  OpfReportDialog *dialog = g_object_get_data(G_OBJECT(parts->window), "report-dialog");
  const OpfDocument *open = opf_state_get_document(parts->state);
  const OpfDocument *baseline = find_other_run(parts->state);
  g_autofree char *title = opf_lab_work_has_run(parts->lab, open)
                               ? opf_lab_title(opf_lab_work_get_lab(parts->lab))
                               : opf_document_title_to_share(open);

  if (!dialog) {
    dialog = opf_report_dialog_new(parts->window);
    g_signal_connect(dialog, "response", G_CALLBACK(on_report_answered), parts);
    g_object_set_data(G_OBJECT(parts->window), "report-dialog", dialog);
  }
  tell_of_lab(parts, dialog);
  opf_report_dialog_ask(dialog, title, opf_profile_label(open->profile).notes,
                        baseline ? baseline->title : NULL);
}

static void export(GSimpleAction *action, GVariant *name, gpointer parts)
{
  const OpfExportFormat *format = opf_export_format_named(g_variant_get_string(name, NULL));
  if (format == opf_export_format_named("html"))
    ask_about_report(parts);
  else if (format)
    ask_for_path(parts, _("Export"), (Export){.format = format});
}

static void export_picture(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfParts *parts = data;
  cairo_surface_t *picture =
      opf_flame_view_to_picture(OPF_FLAME_VIEW(opf_workspace_get_view(parts->workspace, "flame")));
  if (picture)
    ask_for_path(parts, _("Export"), (Export){.picture = picture});
}

static void export_time_chart(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfParts *parts = data;
  OpfQuery *query = opf_query_copy(opf_state_get_query(parts->state));

  opf_time_chart_view_limit_query(opf_workspace_get_view(parts->workspace, "time-chart"), query);
  ask_for_path(parts, _("Export"),
               (Export){.query = query, .format = opf_export_format_named("time-chart")});
}

static void enable_actions(const OpfParts *parts)
{
  const OpfProfile *profile = opf_state_get_profile(parts->state);
  gboolean is_open = profile && !opf_profile_is_partly_read(profile);

  opf_enable_action(parts->window, "save", is_open);
  opf_enable_action(parts->window, "export", is_open);
  opf_enable_action(parts->window, "export-picture", is_open);
  opf_enable_action(parts->window, "export-time-chart", is_open);
}

void opf_files_add_exporting(OpfParts *parts, GMenu *formats)
{
  static const GActionEntry entries[] = {{"save", save, "b"},
                                         {"export", export, "s"},
                                         {"export-picture", export_picture},
                                         {"export-time-chart", export_time_chart}};

  opf_add_actions(parts->window, entries, parts);
  for (const OpfExportFormat *format = opf_export_formats; format->name; format++) {
    g_autofree char *action = g_strconcat("win.export::", format->name, NULL);
    g_menu_append(formats, _(format->title), action);
  }
  g_signal_connect_swapped(parts->state, "changed", G_CALLBACK(enable_actions), parts);
  enable_actions(parts);
}
