#include "config.h"

#include "views/output/terminal.h"

#include <glib/gi18n.h>

#include "widgets/drawing.h"
#include "widgets/menu.h"
#include "widgets/view.h"

#define SCROLLBACK_LINES 20000

static void follow_theme(GtkWidget *terminal)
{
  OpfTheme theme = opf_theme_of(terminal);

  vte_terminal_set_colors(
      VTE_TERMINAL(terminal), &(GdkRGBA){theme.text.red, theme.text.green, theme.text.blue, 1},
      &(GdkRGBA){theme.background.red, theme.background.green, theme.background.blue, 1}, NULL, 0);
}

static void copy(GSimpleAction *action, GVariant *parameter, gpointer terminal)
{
  vte_terminal_copy_clipboard_format(terminal, VTE_FORMAT_TEXT);
}

static void paste(GSimpleAction *action, GVariant *parameter, gpointer terminal)
{
  vte_terminal_paste_clipboard(terminal);
}

static void select_all(GSimpleAction *action, GVariant *parameter, gpointer terminal)
{
  vte_terminal_select_all(terminal);
}

static gboolean on_key(VteTerminal *terminal, const GdkEventKey *event)
{
  if ((event->state & gtk_accelerator_get_default_mod_mask()) !=
      (GDK_CONTROL_MASK | GDK_SHIFT_MASK))
    return GDK_EVENT_PROPAGATE;
  if (gdk_keyval_to_lower(event->keyval) == GDK_KEY_c)
    copy(NULL, NULL, terminal);
  else if (gdk_keyval_to_lower(event->keyval) == GDK_KEY_v)
    paste(NULL, NULL, terminal);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static gboolean on_button(VteTerminal *terminal, const GdkEvent *event)
{
  if (!gdk_event_triggers_context_menu(event))
    return GDK_EVENT_PROPAGATE;

  g_autoptr(GMenu) menu = g_menu_new();
  g_menu_append(menu, _("_Copy"), "terminal.copy");
  g_menu_append(menu, _("_Paste"), "terminal.paste");
  g_menu_append(menu, _("Select _All"), "terminal.select-all");
  opf_menu_popup(terminal, G_MENU_MODEL(menu), NULL);
  return GDK_EVENT_STOP;
}

GtkWidget *opf_terminal_new(const char *name, VteTerminal **terminal)
{
  static const GActionEntry entries[] = {
      {"copy", copy}, {"paste", paste}, {"select-all", select_all}};
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *widget = vte_terminal_new();

  *terminal = VTE_TERMINAL(widget);
  g_object_set(widget, "scrollback-lines", SCROLLBACK_LINES, "margin-start", 10, "audible-bell",
               FALSE, "font-scale", 0.9, NULL);
  opf_widget_set_accessible_name(widget, name);
  opf_add_actions(actions, entries, widget);
  gtk_widget_insert_action_group(widget, "terminal", G_ACTION_GROUP(actions));
  g_signal_connect(widget, "style-updated", G_CALLBACK(follow_theme), NULL);
  g_signal_connect(widget, "key-press-event", G_CALLBACK(on_key), NULL);
  g_signal_connect(widget, "button-press-event", G_CALLBACK(on_button), NULL);
  follow_theme(widget);

  gtk_box_pack_start(GTK_BOX(box), widget, TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(box),
                    gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL,
                                      gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(widget))));
  opf_widget_set_class(box, "terminal", TRUE);
  gtk_widget_show_all(box);
  return box;
}
