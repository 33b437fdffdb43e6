#include "config.h"

#include "views/modules/resolve.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "state/binaries.h"
#include "symbols/debuginfod.h"
#include "symbols/revisit.h"
#include "widgets/choose.h"

/* Holds the request while a dialog is open, and frees it if that is never answered. */
#define WAITING_KEY "waiting-request"

typedef struct {
  GtkWidget *view;
  OpfState *state;
  OpfProfile *profile;
  OpfModuleId module;
  OpfLocator *locator;
  char *name; /* plain text */
  void (*found_names)(GtkWidget *view);
  char *path; /* or NULL */
} Request;

static void free_request(gpointer data)
{
  Request *request = data;

  opf_profile_unref(request->profile);
  opf_locator_unref(request->locator);
  g_free(request->name);
  g_free(request->path);
  g_free(request);
}

static gpointer resolve(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  return opf_document_name_threads(opf_resolve_again(
      request->profile, request->module, request->path, request->locator, progress, error));
}

static gpointer download(gpointer data, const OpfProgress *progress, GError **error)
{
  Request *request = data;

  request->path =
      opf_debuginfod_fetch(request->profile->modules[request->module].build_id, progress, error);
  return request->path ? resolve(request, progress, error) : NULL;
}

static guint32 flags_in(const OpfProfile *profile, const OpfModule *old)
{
  for (OpfModuleId id = 0; id < profile->n_modules; id++)
    if (g_str_equal(profile->modules[id].path, old->path) &&
        (!*old->build_id || g_str_equal(profile->modules[id].build_id, old->build_id)))
      return profile->modules[id].flags;
  return 0;
}

static void on_resolved(gpointer view, gpointer result, gpointer data)
{
  g_autoptr(OpfProfile) profile = result;
  const Request *request = data;
  guint32 flags = flags_in(profile, &request->profile->modules[request->module]);

  if (opf_state_get_profile(request->state) != request->profile)
    return;
  opf_state_update_profile(request->state, profile);
  if (flags & (OPF_MODULE_HAS_LINES | OPF_MODULE_HAS_SYMBOLS))
    request->found_names(view);
  opf_state_notify(request->state,
                   flags & OPF_MODULE_HAS_LINES     ? _("Found the names and lines of %s")
                   : flags & OPF_MODULE_HAS_SYMBOLS ? _("Found the names of %s, but no lines")
                                                    : _("Found no names for %s"),
                   request->name);
}

static void on_failed(gpointer view, const GError *error, gpointer data)
{
  const Request *request = data;
  g_autofree char *title = g_strdup_printf(_("No New Names for %s"), request->name);
  opf_state_report_error(request->state, title, error);
}

static const OpfJobKind resolving = {N_("Reading names…"),
                                     resolve,
                                     on_resolved,
                                     free_request,
                                     (GDestroyNotify)opf_profile_unref,
                                     on_failed};
static const OpfJobKind downloading = {
    N_("Downloading debug information…"), download, on_resolved, free_request,
    (GDestroyNotify)opf_profile_unref,    on_failed};

static void start(Request *request, const OpfJobKind *kind)
{
  opf_jobs_start(opf_state_get_jobs(request->state), request->view, kind, request);
}

static void on_chosen(gpointer view, const char *const *paths, gpointer data)
{
  Request *request = g_object_steal_data(view, WAITING_KEY);

  if (request) {
    request->path = g_strdup(paths[0]);
    start(request, &resolving);
  }
}

static void ask_for_file(Request *request)
{
  g_autofree char *title = g_strdup_printf(_("Supply a File for %s"), request->name);

  g_object_set_data_full(G_OBJECT(request->view), WAITING_KEY, request, free_request);
  opf_choose(request->view, &(OpfChoice){GTK_FILE_CHOOSER_ACTION_OPEN, title}, on_chosen, NULL);
}

static void on_answer(GtkWidget *dialog, int response)
{
  if (response == GTK_RESPONSE_ACCEPT)
    start(g_object_steal_data(G_OBJECT(dialog), WAITING_KEY), &downloading);
  gtk_widget_destroy(dialog);
}

static void ask_for_consent(Request *request)
{
  g_auto(GStrv) servers = opf_debuginfod_servers();
  g_autofree char *list = g_strjoinv(", ", servers);
  g_autofree char *plain = opf_text_plain(list);
  GtkWidget *dialog = gtk_message_dialog_new(
      GTK_WINDOW(gtk_widget_get_toplevel(request->view)),
      GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT, GTK_MESSAGE_QUESTION,
      servers[0] ? GTK_BUTTONS_CANCEL : GTK_BUTTONS_CLOSE,
      servers[0] ? _("Download debug information for %s?") : _("No server to ask about %s"),
      request->name);

  if (servers[0]) {
    gtk_dialog_add_button(GTK_DIALOG(dialog), _("_Download"), GTK_RESPONSE_ACCEPT);
    gtk_message_dialog_format_secondary_text(
        GTK_MESSAGE_DIALOG(dialog),
        _("Opflame will send this module’s build ID, which tells what program it is, to %s. "
          "Nothing else of the profile is sent. The file may be large."),
        plain);
  } else {
    gtk_message_dialog_format_secondary_text(
        GTK_MESSAGE_DIALOG(dialog), "%s",
        _("Set DEBUGINFOD_URLS to the address of your distribution’s debuginfod server, and start "
          "Opflame again."));
  }
  g_object_set_data_full(G_OBJECT(dialog), WAITING_KEY, request, free_request);
  g_signal_connect(dialog, "response", G_CALLBACK(on_answer), NULL);
  gtk_widget_show(dialog);
}

void opf_resolve_module(GtkWidget *view, OpfState *state, const OpfProfile *profile,
                        OpfModuleId module, OpfResolveWay way, void (*found_names)(GtkWidget *view))
{
  Request *request = g_new(Request, 1);

  *request = (Request){view,
                       state,
                       opf_profile_ref(profile),
                       module,
                       opf_binaries_new_locator(opf_state_get_settings(state)),
                       opf_text_plain(profile->modules[module].name),
                       found_names};
  if (way == OPF_RESOLVE_BY_FILE)
    ask_for_file(request);
  else if (way == OPF_RESOLVE_BY_DOWNLOAD)
    ask_for_consent(request);
  else
    start(request, &resolving);
}
