#include "config.h"

#include "app/keys.h"

#include <glib/gi18n.h>

#include "widgets/view.h"

/* The window is placed before its pages are laid out, so it must be told how large they get. */
#define SHORTCUTS_WIDTH 900
#define SHORTCUTS_HEIGHT 460

/* A row without keys is a heading. One without an action is a widget's own, and only listed. */
static const struct {
  const char *title, *keys, *action;
} shortcuts[] = {
    {N_("Recording")},
    {N_("Type a command"), "<Primary>l", "win.focus-command"},
    {N_("Record or stop"), "<Primary>r", "win.record"},
    {N_("Run again and compare"), "F5", "win.run-again"},
    {N_("Pin as baseline"), "<Primary>b", "win.pin"},
    {N_("Rename or add notes"), "F2", "win.edit-run"},
    {N_("Flame Graph")},
    {N_("Walk the frames"), "Left Right Up Down"},
    {N_("Zoom in"), "Return"},
    {N_("Zoom out one level"), "BackSpace"},
    {N_("Back out"), "Escape"},
    {N_("Time Chart")},
    {N_("Walk the calls"), "Left Right Up Down"},
    {N_("Zoom in or out"), "plus minus"},
    {N_("Zoom to the call"), "Return"},
    {N_("Filter by its time"), "space"},
    {N_("Exploring")},
    {N_("Switch pages"), "<Alt>0...9"},
    {N_("Find functions"), "<Primary>f", "win.find"},
    {N_("Next match"), "F3", "win.find-next"},
    {N_("Previous match"), "<Shift>F3", "win.find-previous"},
    {N_("Undo filter or zoom"), "<Alt>Left <Primary>z", "win.back"},
    {N_("Redo filter or zoom"), "<Alt>Right <Primary>y", "win.forward"},
    {N_("Open the line in an editor"), "<Primary>e", "win.edit"},
    {N_("Timeline")},
    {N_("Choose a row"), "Up Down"},
    {N_("Filter by the row"), "space"},
    {N_("Move in time"), "Left Right"},
    {N_("Select a range"), "<Shift>Left <Shift>Right"},
    {N_("Next or previous stall"), "n p"},
    {N_("Zoom in or out"), "plus minus"},
    {N_("Call Tree and Source")},
    {N_("Close or open a branch"), "Left Right"},
    {N_("Expand the hot path"), "asterisk"},
    {N_("Next hot line"), "n"},
    {N_("Previous hot line"), "p"},
    {N_("General")},
    {N_("Open a profile"), "<Primary>o", "win.open"},
    {N_("Save a copy"), "<Primary>s", "win.save(true)"},
    {N_("Show or hide the runs"), "F9", "win.show-runs"},
    {N_("Preferences"), "<Primary>comma", "win.preferences"},
    {N_("Manual for what is in view"), "F1", "win.help"},
    {N_("Keyboard shortcuts"), "<Primary>question", "win.shortcuts"},
    {N_("Quit"), "<Primary>q", "win.quit"},
};

/* GTK leaves the one button in the window's bar without a name. */
static void name_search_button(GtkWidget *child, gpointer unused)
{
  if (GTK_IS_TOGGLE_BUTTON(child))
    opf_widget_set_accessible_name(child, _("Search"));
}

static void show_shortcuts(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = data;
  GtkWidget *window =
      g_object_new(GTK_TYPE_SHORTCUTS_WINDOW, "transient-for", parts->window, "modal", TRUE,
                   "destroy-with-parent", TRUE, "window-position", GTK_WIN_POS_CENTER_ON_PARENT,
                   "default-width", SHORTCUTS_WIDTH, "default-height", SHORTCUTS_HEIGHT, NULL);
  GtkWidget *section = g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "visible", TRUE, "section-name",
                                    "shortcuts", "max-height", 8, NULL);
  GtkWidget *group = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
    if (!shortcuts[i].keys)
      group = g_object_new(GTK_TYPE_SHORTCUTS_GROUP, "title", _(shortcuts[i].title), "visible",
                           TRUE, NULL);
    else
      gtk_container_add(GTK_CONTAINER(group),
                        g_object_new(GTK_TYPE_SHORTCUTS_SHORTCUT, "title", _(shortcuts[i].title),
                                     "accelerator", shortcuts[i].keys, "visible", TRUE, NULL));
    if (i + 1 == G_N_ELEMENTS(shortcuts) || !shortcuts[i + 1].keys)
      gtk_container_add(GTK_CONTAINER(section), group);
  }
  gtk_container_add(GTK_CONTAINER(window), section);
  opf_widget_set_accessible_name(window, _("Keyboard shortcuts"));
  gtk_container_foreach(GTK_CONTAINER(gtk_window_get_titlebar(GTK_WINDOW(window))),
                        name_search_button, NULL);
  gtk_widget_show_all(window);
}

static void focus_command(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  gtk_widget_grab_focus(GTK_WIDGET(((OpfParts *)data)->command));
}

static void quit(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  gtk_window_close(((OpfParts *)data)->window);
}

/* A running program gets its control keys, all but the one that stops the recording. */
static gboolean before_widgets(const OpfParts *parts, GdkEventKey *event)
{
  return VTE_IS_TERMINAL(gtk_window_get_focus(parts->window)) &&
         opf_state_is_recording(parts->state) && (event->state & GDK_CONTROL_MASK) &&
         gdk_keyval_to_lower(event->keyval) != GDK_KEY_r &&
         gtk_window_propagate_key_event(parts->window, event);
}

static gboolean after_widgets(GtkWidget *window, const GdkEventKey *event)
{
  if (event->keyval != GDK_KEY_Escape)
    return GDK_EVENT_PROPAGATE;
  opf_widget_activate_action(window, "win.back-out");
  return GDK_EVENT_STOP;
}

void opf_keys_install(OpfParts *parts)
{
  static const GActionEntry entries[] = {
      {"shortcuts", show_shortcuts}, {"focus-command", focus_command}, {"quit", quit}};
  GtkApplication *application = gtk_window_get_application(parts->window);

  opf_add_actions(parts->window, entries, parts);
  for (gsize i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
    if (shortcuts[i].action) {
      g_auto(GStrv) keys = g_strsplit(shortcuts[i].keys, " ", -1);
      gtk_application_set_accels_for_action(application, shortcuts[i].action, (const char **)keys);
    }
  }
  for (guint number = 1; opf_workspace_page_name(number); number++) {
    g_autofree char *action = g_strconcat("win.page::", opf_workspace_page_name(number), NULL);
    g_autofree char *key = g_strdup_printf("<Alt>%u", number % 10);
    gtk_application_set_accels_for_action(application, action, (const char *[]){key, NULL});
  }
  g_signal_connect_swapped(parts->window, "key-press-event", G_CALLBACK(before_widgets), parts);
  g_signal_connect_after(parts->window, "key-press-event", G_CALLBACK(after_widgets), NULL);
}
