#include "config.h"

#include "views/time-chart/chart-export.h"

#include <glib/gi18n.h>

#include "formats/export.h"
#include "widgets/choose.h"

#define FORMAT "time-chart"

typedef struct {
  OpfProfile *profile;
  OpfQuery *query;
  char *title, *path;
} Export;

static void free_export(gpointer data)
{
  g_autofree Export *job = data;

  opf_profile_unref(job->profile);
  opf_query_free(job->query);
  g_free(job->title);
  g_free(job->path);
}

static gpointer write_file(gpointer input, const OpfProgress *progress, GError **error)
{
  Export *job = input;
  g_autoptr(OpfFilter) filter =
      opf_filter_new(job->profile, job->query, progress->cancellable, error);
  OpfExport request = {filter, job->title, .cancellable = progress->cancellable};

  return filter && opf_export(&request, opf_export_format_named(FORMAT), job->path, error) ? job
                                                                                           : NULL;
}

static void on_written(gpointer state, gpointer result, gpointer input)
{
  g_autofree char *name = g_filename_display_basename(((Export *)input)->path);
  opf_state_notify(state, _("Saved “%s”"), name);
}

static void on_failed(gpointer state, const GError *error, gpointer input)
{
  opf_state_report_error(state, _("The file was not saved"), error);
}

static void on_path_chosen(gpointer widget, const char *const *paths, gpointer state)
{
  static const OpfJobKind kind = {N_("Saving…"), write_file, on_written, free_export,
                                  NULL,          on_failed,  TRUE};
  Export *job = g_object_steal_data(widget, "export");

  job->path = g_strdup(paths[0]);
  opf_jobs_start(opf_state_get_jobs(state), state, &kind, job);
}

void opf_chart_export(GtkWidget *widget, OpfState *state, const OpfQuery *query)
{
  Export job = {opf_profile_ref(opf_state_get_profile(state)), opf_query_copy(query),
                opf_document_title_to_share(opf_state_get_document(state))};
  g_autofree char *name = g_strconcat(job.title, opf_export_format_named(FORMAT)->extension, NULL);

  g_object_set_data_full(G_OBJECT(widget), "export", g_memdup2(&job, sizeof job), free_export);
  opf_choose(widget,
             &(OpfChoice){GTK_FILE_CHOOSER_ACTION_SAVE, _("Export"), g_strdelimit(name, "/", '-')},
             on_path_chosen, state);
}
