#include "config.h"

#include "app/dialogs.h"

#include <glib/gi18n.h>

#include "dialogs/diagnostics/diagnostics-dialog.h"
#include "dialogs/events/events-dialog.h"
#include "dialogs/preferences/preferences-dialog.h"
#include "widgets/view.h"

static void show_events(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = data;
  opf_events_dialog_show(parts->window, parts->state);
}

static void show_diagnostics(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = data;
  opf_diagnostics_dialog_show(parts->window, parts->state);
}

static void show_preferences(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = data;
  opf_preferences_dialog_show(parts->window, opf_state_get_settings(parts->state));
}

static void show_about(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = data;
  gtk_show_about_dialog(parts->window, "logo-icon-name", OPF_APP_ID, "version", OPF_VERSION,
                        "comments", _("Find out where a program spends its time"), "license-type",
                        GTK_LICENSE_GPL_3_0, "translator-credits", _("translator-credits"), NULL);
}

void opf_dialogs_add_actions(OpfParts *parts)
{
  static const GActionEntry entries[] = {
      {"events", show_events},
      {"diagnostics", show_diagnostics},
      {"preferences", show_preferences},
      {"about", show_about},
  };
  opf_add_actions(parts->window, entries, parts);
}
