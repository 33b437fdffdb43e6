#include "config.h"

#include "dialogs/manual/manual-window.h"

#include <glib/gi18n.h>

#include "dialogs/manual/manual-sidebar.h"
#include "widgets/markdown-view.h"
#include "widgets/view.h"

#define OWNER_KEY "manual"
#define SCREEN_SHARE 0.88
enum {
  WIDTH = 1080,
  HEIGHT = 780
};
enum {
  BUTTON_BACK = 8,
  BUTTON_FORWARD = 9
};

G_DECLARE_FINAL_TYPE(OpfManualWindow, opf_manual_window, OPF, MANUAL_WINDOW, GtkWindow)

struct _OpfManualWindow {
  GtkWindow parent;
  GtkWidget *back, *forward, *search, *list, *content, *note;
  OpfMarkdownView *view;
  OpfManual *manual;
  GArray *history;      /* of OpfManualPlace */
  guint present;        /* the one in view */
  GRegex *pattern;      /* of the search, or NULL */
  gboolean is_steering; /* the list changes, but not by the user's hand */
};

G_DEFINE_FINAL_TYPE(OpfManualWindow, opf_manual_window, GTK_TYPE_WINDOW)

static OpfManualPlace *get_present(OpfManualWindow *self)
{
  return &g_array_index(self->history, OpfManualPlace, self->present);
}

static void select_present_page(OpfManualWindow *self)
{
  GtkListBox *list = GTK_LIST_BOX(self->list);

  if (self->pattern)
    return;
  self->is_steering = TRUE;
  gtk_list_box_select_row(list, gtk_list_box_get_row_at_index(
                                    list, (int)(get_present(self)->page - self->manual->pages)));
  self->is_steering = FALSE;
}

static void reveal_selection(OpfManualWindow *self)
{
  GtkListBoxRow *row = gtk_list_box_get_selected_row(GTK_LIST_BOX(self->list));
  GtkAllocation box;

  if (!row)
    return;
  gtk_widget_get_allocation(GTK_WIDGET(row), &box);
  gtk_adjustment_clamp_page(gtk_list_box_get_adjustment(GTK_LIST_BOX(self->list)), box.y,
                            box.y + box.height);
}

static void show_language(OpfManualWindow *self, const OpfMarkdown *page)
{
  gtk_label_set_text(
      GTK_LABEL(self->note),
      page->is_translated
          ? _("This page is model-translated, and no native speaker has reviewed it.")
          : _("This page is available in English only."));
  gtk_widget_set_visible(self->note, self->manual->pages[0].text->is_translated);
}

static void show_present(OpfManualWindow *self)
{
  const OpfManualPlace *place = get_present(self);

  opf_markdown_view_set_page(self->view, place->page->text);
  opf_markdown_view_mark(self->view, self->pattern);
  opf_markdown_view_go_to(self->view, place->block);
  show_language(self, place->page->text);
  select_present_page(self);
  reveal_selection(self);
  gtk_widget_set_sensitive(self->back, self->present > 0);
  gtk_widget_set_sensitive(self->forward, self->present + 1 < self->history->len);
}

static void visit(OpfManualWindow *self, OpfManualPlace place)
{
  if (self->history->len > 0) {
    OpfManualPlace *present = get_present(self);
    /* A click both selects a row and activates it, which is one step. */
    if (present->page != place.page || present->block != place.block) {
      present->block = opf_markdown_view_get_place(self->view);
      self->present++;
    }
  }
  g_array_set_size(self->history, self->present + 1);
  *get_present(self) = place;
  show_present(self);
}

static void travel(OpfManualWindow *self, int steps)
{
  guint destination = self->present + (guint)steps;

  if (destination >= self->history->len)
    return;
  get_present(self)->block = opf_markdown_view_get_place(self->view);
  self->present = destination;
  show_present(self);
  gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

static void go_back(OpfManualWindow *self)
{
  travel(self, -1);
}

static void go_forward(OpfManualWindow *self)
{
  travel(self, 1);
}

static void on_search_changed(OpfManualWindow *self)
{
  const char *query = gtk_entry_get_text(GTK_ENTRY(self->search));

  g_clear_pointer(&self->pattern, g_regex_unref);
  self->pattern = opf_manual_new_pattern(query);
  self->is_steering = TRUE;
  opf_manual_sidebar_fill(GTK_LIST_BOX(self->list), self->manual, self->pattern ? query : NULL);
  self->is_steering = FALSE;
  gtk_adjustment_set_value(gtk_list_box_get_adjustment(GTK_LIST_BOX(self->list)), 0);
  opf_markdown_view_mark(self->view, self->pattern);
  select_present_page(self);
}

static void open_link(OpfManualWindow *self, const char *link)
{
  visit(self, opf_manual_resolve(self->manual, link));
  gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

static gboolean on_link_activated(OpfManualWindow *self, const char *target)
{
  if (g_uri_peek_scheme(target))
    return FALSE;

  g_autofree char *link =
      g_strconcat(*target == '#' ? get_present(self)->page->name : "", target, NULL);
  open_link(self, link);
  return TRUE;
}

static void on_row_selected(OpfManualWindow *self, GtkListBoxRow *row)
{
  if (row && !self->is_steering)
    visit(self, opf_manual_sidebar_get_place(row));
}

static void on_row_activated(OpfManualWindow *self, GtkListBoxRow *row)
{
  on_row_selected(self, row);
  gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

/* Shows the first match, or the next one. */
static void show_next_match(OpfManualWindow *self)
{
  GtkListBox *list = GTK_LIST_BOX(self->list);
  GtkListBoxRow *row = gtk_list_box_get_selected_row(list);

  row = row ? gtk_list_box_get_row_at_index(list, gtk_list_box_row_get_index(row) + 1) : NULL;
  if (self->pattern)
    gtk_list_box_select_row(list, row ? row : gtk_list_box_get_row_at_index(list, 0));
}

static void start_search(OpfManualWindow *self)
{
  gtk_widget_grab_focus(self->search);
}

static void show_contents(OpfManualWindow *self)
{
  gtk_entry_set_text(GTK_ENTRY(self->search), "");
  open_link(self, "");
}

static void close_window(OpfManualWindow *self)
{
  gtk_window_close(GTK_WINDOW(self));
}

static void back_out(OpfManualWindow *self)
{
  if (gtk_entry_get_text_length(GTK_ENTRY(self->search)) == 0) {
    close_window(self);
    return;
  }
  gtk_entry_set_text(GTK_ENTRY(self->search), "");
  gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

static const struct {
  guint key;
  GdkModifierType modifiers;
  void (*run)(OpfManualWindow *self);
} keys[] = {
    {GDK_KEY_Left, GDK_MOD1_MASK, go_back},
    {GDK_KEY_Right, GDK_MOD1_MASK, go_forward},
    {GDK_KEY_f, GDK_CONTROL_MASK, start_search},
    {GDK_KEY_F3, 0, show_next_match},
    {GDK_KEY_F1, 0, show_contents},
    {GDK_KEY_w, GDK_CONTROL_MASK, close_window},
    {GDK_KEY_Escape, 0, back_out},
};

static gboolean on_key(GtkAccelGroup *group, OpfManualWindow *self, guint key,
                       GdkModifierType modifiers, gpointer index)
{
  keys[GPOINTER_TO_UINT(index)].run(self);
  return TRUE;
}

static void add_keys(GtkWindow *window)
{
  g_autoptr(GtkAccelGroup) group = gtk_accel_group_new();

  for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
    gtk_accel_group_connect(group, keys[i].key, keys[i].modifiers, 0,
                            g_cclosure_new(G_CALLBACK(on_key), GUINT_TO_POINTER(i), NULL));
  gtk_window_add_accel_group(window, group);
}

static gboolean on_button_pressed(GtkWidget *widget, GdkEventButton *event)
{
  if (event->type == GDK_BUTTON_PRESS &&
      (event->button == BUTTON_BACK || event->button == BUTTON_FORWARD))
    travel(OPF_MANUAL_WINDOW(widget), event->button == BUTTON_BACK ? -1 : 1);
  return GDK_EVENT_PROPAGATE;
}

static void fit_to_screen(GtkWindow *window, GtkWindow *owner)
{
  GdkWindow *surface = gtk_widget_get_window(GTK_WIDGET(owner));
  GdkRectangle area;

  gdk_monitor_get_workarea(
      gdk_display_get_monitor_at_window(gdk_window_get_display(surface), surface), &area);
  gtk_window_set_default_size(window, MIN(WIDTH, (int)(area.width * SCREEN_SHARE)),
                              MIN(HEIGHT, (int)(area.height * SCREEN_SHARE)));
}

void opf_manual_window_show(GtkWindow *owner, const char *link)
{
  GtkWindow *window = g_object_get_data(G_OBJECT(owner), OWNER_KEY);

  if (!window) {
    /* In a group of its own, it can be read while a modal dialog is open. */
    g_autoptr(GtkWindowGroup) group = gtk_window_group_new();
    window = g_object_new(opf_manual_window_get_type(), NULL);
    gtk_window_group_add_window(group, window);
    fit_to_screen(window, owner);
    g_object_set_data(G_OBJECT(owner), OWNER_KEY, window);
    g_signal_connect_object(owner, "destroy", G_CALLBACK(gtk_widget_destroy), window,
                            G_CONNECT_SWAPPED);
  }
  gtk_entry_set_text(GTK_ENTRY(OPF_MANUAL_WINDOW(window)->search), "");
  open_link(OPF_MANUAL_WINDOW(window), link);
  gtk_window_present_with_time(window, gtk_get_current_event_time());
}

static void opf_manual_window_destroy(GtkWidget *widget)
{
  OPF_MANUAL_WINDOW(widget)->is_steering = TRUE;
  GTK_WIDGET_CLASS(opf_manual_window_parent_class)->destroy(widget);
}

static void opf_manual_window_finalize(GObject *object)
{
  OpfManualWindow *self = OPF_MANUAL_WINDOW(object);

  g_clear_pointer(&self->pattern, g_regex_unref);
  g_array_unref(self->history);
  opf_manual_free(self->manual);
  G_OBJECT_CLASS(opf_manual_window_parent_class)->finalize(object);
}

static void opf_manual_window_class_init(OpfManualWindowClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_manual_window_finalize;
  widget_class->destroy = opf_manual_window_destroy;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("dialogs/manual/manual-window.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfManualWindow, back);
  gtk_widget_class_bind_template_child(widget_class, OpfManualWindow, forward);
  gtk_widget_class_bind_template_child(widget_class, OpfManualWindow, search);
  gtk_widget_class_bind_template_child(widget_class, OpfManualWindow, list);
  gtk_widget_class_bind_template_child(widget_class, OpfManualWindow, content);
  gtk_widget_class_bind_template_child(widget_class, OpfManualWindow, note);
  gtk_widget_class_bind_template_callback(widget_class, on_button_pressed);
  gtk_widget_class_bind_template_callback(widget_class, gtk_widget_hide_on_delete);
  gtk_widget_class_bind_template_callback(widget_class, go_back);
  gtk_widget_class_bind_template_callback(widget_class, go_forward);
  gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback(widget_class, show_next_match);
  gtk_widget_class_bind_template_callback(widget_class, on_row_selected);
  gtk_widget_class_bind_template_callback(widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback(widget_class, reveal_selection);
}

static void opf_manual_window_init(OpfManualWindow *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  self->manual = opf_manual_new();
  self->history = g_array_new(FALSE, FALSE, sizeof(OpfManualPlace));
  self->view = OPF_MARKDOWN_VIEW(opf_markdown_view_new());
  gtk_box_pack_start(GTK_BOX(self->content), GTK_WIDGET(self->view), TRUE, TRUE, 0);
  g_signal_connect_swapped(self->view, "link-activated", G_CALLBACK(on_link_activated), self);
  opf_manual_sidebar_fill(GTK_LIST_BOX(self->list), self->manual, NULL);
  add_keys(GTK_WINDOW(self));
}
