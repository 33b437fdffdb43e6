#include "widgets/markdown-view.h"

#include "widgets/markdown-column.h"
#include "widgets/view.h"

#define NOWHERE G_MAXUINT
/* Room above a block that has been scrolled to. */
#define HEADROOM 12

struct _OpfMarkdownView {
  GtkScrolledWindow parent;
  GtkWidget *column;
  OpfMarkdown *page;
  GPtrArray *widgets; /* of the page's blocks */
  guint destination;  /* the block to scroll to once it is laid out */
  char *link;         /* about to be followed */
  guint link_source;
};

G_DEFINE_FINAL_TYPE(OpfMarkdownView, opf_markdown_view, GTK_TYPE_SCROLLED_WINDOW)

static guint link_signal;

GtkWidget *opf_markdown_view_new(void)
{
  return g_object_new(OPF_TYPE_MARKDOWN_VIEW, "hadjustment", NULL, "vadjustment", NULL,
                      "hscrollbar-policy", GTK_POLICY_NEVER, "visible", TRUE, NULL);
}

static GtkAdjustment *get_adjustment(OpfMarkdownView *self)
{
  return gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(self));
}

static gboolean follow_link(gpointer data)
{
  OpfMarkdownView *self = data;
  g_autofree char *target = g_steal_pointer(&self->link);
  gboolean followed = FALSE;

  self->link_source = 0;
  g_signal_emit(self, link_signal, 0, target, &followed);
  if (followed)
    return G_SOURCE_REMOVE;
  if (*target == '#') {
    opf_markdown_view_go_to(self, opf_markdown_find_anchor(self->page, target + 1));
  } else if (g_uri_peek_scheme(target)) {
    gtk_show_uri_on_window(GTK_WINDOW(gtk_widget_get_toplevel(data)), target, GDK_CURRENT_TIME,
                           NULL);
  } else {
    g_autofree char *name = g_path_get_basename(target);
    g_autoptr(GVariant) place = g_variant_ref_sink(g_variant_new_string(name));
    g_autofree char *action = g_action_print_detailed_name("win.manual", place);
    opf_widget_activate_action(self, action);
  }
  return G_SOURCE_REMOVE;
}

static void forget_link(OpfMarkdownView *self)
{
  g_clear_handle_id(&self->link_source, g_source_remove);
  g_clear_pointer(&self->link, g_free);
}

/* Following a link may destroy its label, which GTK still uses after this returns. */
static gboolean on_link(OpfMarkdownView *self, const char *target)
{
  forget_link(self);
  self->link = g_strdup(target);
  self->link_source = g_idle_add_full(G_PRIORITY_HIGH, follow_link, self, NULL);
  return TRUE;
}

/* These keys scroll, as in a browser, before a label can take them for its caret. */
static gboolean scroll_by_key(OpfMarkdownView *self, const GdkEventKey *event)
{
  static const struct {
    guint key;
    GtkScrollType scroll;
  } keys[] = {
      {GDK_KEY_Up, GTK_SCROLL_STEP_BACKWARD},
      {GDK_KEY_Down, GTK_SCROLL_STEP_FORWARD},
      {GDK_KEY_Page_Up, GTK_SCROLL_PAGE_BACKWARD},
      {GDK_KEY_Page_Down, GTK_SCROLL_PAGE_FORWARD},
      {GDK_KEY_Home, GTK_SCROLL_START},
      {GDK_KEY_End, GTK_SCROLL_END},
  };
  gboolean handled = FALSE;

  if (event->state & gtk_accelerator_get_default_mod_mask())
    return GDK_EVENT_PROPAGATE;
  for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
    if (event->keyval == keys[i].key) {
      g_signal_emit_by_name(self, "scroll-child", keys[i].scroll, FALSE, &handled);
      return GDK_EVENT_STOP;
    }
  }
  return GDK_EVENT_PROPAGATE;
}

static gboolean has_focus_within(OpfMarkdownView *self)
{
  return gtk_container_get_focus_child(GTK_CONTAINER(self)) != NULL;
}

static void focus_block(OpfMarkdownView *self, guint block)
{
  while (block < self->widgets->len && !gtk_widget_get_can_focus(self->widgets->pdata[block]))
    block++;
  if (block < self->widgets->len)
    gtk_widget_grab_focus(self->widgets->pdata[block]);
}

static void replace_page(OpfMarkdownView *self, OpfMarkdown *page)
{
  g_clear_pointer(&self->page, opf_markdown_unref);
  self->page = opf_markdown_ref(page);
  g_ptr_array_unref(self->widgets);
  self->widgets = opf_markdown_column_fill(OPF_MARKDOWN_COLUMN(self->column), page);
  for (guint i = 0; i < self->widgets->len; i++) {
    gpointer label = self->widgets->pdata[i];
    if (!GTK_IS_LABEL(label))
      continue;
    g_signal_connect_swapped(label, "activate-link", G_CALLBACK(on_link), self);
    g_signal_connect_swapped(label, "key-press-event", G_CALLBACK(scroll_by_key), self);
  }
  opf_widget_set_accessible_name(self->column, page->title);
}

void opf_markdown_view_set_page(OpfMarkdownView *self, OpfMarkdown *page)
{
  gboolean had_focus = has_focus_within(self);

  if (page != self->page)
    replace_page(self, page);
  opf_markdown_view_go_to(self, 0);
  if (had_focus)
    focus_block(self, 0);
}

void opf_markdown_view_go_to(OpfMarkdownView *self, guint block)
{
  self->destination = block < self->widgets->len ? block : NOWHERE;
  if (has_focus_within(self))
    focus_block(self, block);
  gtk_widget_queue_resize(GTK_WIDGET(self));
}

GtkWidget *opf_markdown_view_get_row(OpfMarkdownView *self, guint block)
{
  return gtk_widget_get_parent(self->widgets->pdata[block]);
}

static int get_top(OpfMarkdownView *self, guint block)
{
  int x, y = 0;
  gtk_widget_translate_coordinates(self->widgets->pdata[block], self->column, 0, 0, &x, &y);
  return y;
}

guint opf_markdown_view_get_place(OpfMarkdownView *self)
{
  double top = gtk_adjustment_get_value(get_adjustment(self));
  guint block = 0;

  if (self->destination != NOWHERE)
    return self->destination;
  while (block + 1 < self->widgets->len && get_top(self, block) < top)
    block++;
  return block;
}

static PangoAttrList *new_marks(const char *text, const GRegex *pattern)
{
  PangoAttrList *marks = pango_attr_list_new();
  g_autoptr(GMatchInfo) match = NULL;
  int start, end;

  for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    /* Black on yellow, whatever the theme. */
    PangoAttribute *parts[] = {pango_attr_background_new(0xf8f8, 0xe4e4, 0x5c5c),
                               pango_attr_background_alpha_new(G_MAXUINT16),
                               pango_attr_foreground_new(0, 0, 0)};
    g_match_info_fetch_pos(match, 0, &start, &end);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
      parts[i]->start_index = (guint)start;
      parts[i]->end_index = (guint)end;
      pango_attr_list_insert(marks, parts[i]);
    }
  }
  return marks;
}

void opf_markdown_view_mark(OpfMarkdownView *self, const GRegex *pattern)
{
  for (guint i = 0; i < self->widgets->len; i++) {
    gpointer label = self->widgets->pdata[i];
    if (!GTK_IS_LABEL(label))
      continue;
    const char *text = gtk_label_get_text(label);
    g_autoptr(PangoAttrList) marks =
        pattern && g_regex_match(pattern, text, 0, NULL) ? new_marks(text, pattern) : NULL;
    /* Setting them lays the label out again, even if there are none. */
    if (marks || gtk_label_get_attributes(label))
      gtk_label_set_attributes(label, marks);
  }
}

static void size_allocate(GtkWidget *widget, GtkAllocation *allocation)
{
  OpfMarkdownView *self = OPF_MARKDOWN_VIEW(widget);

  GTK_WIDGET_CLASS(opf_markdown_view_parent_class)->size_allocate(widget, allocation);
  /* Blocks have no place before they are realized. */
  if (self->destination == NOWHERE || !gtk_widget_get_realized(self->column))
    return;
  gtk_adjustment_set_value(get_adjustment(self),
                           self->destination ? get_top(self, self->destination) - HEADROOM : 0);
  self->destination = NOWHERE;
}

static void map(GtkWidget *widget)
{
  GTK_WIDGET_CLASS(opf_markdown_view_parent_class)->map(widget);
  gtk_widget_queue_resize(widget);
}

static void grab_focus(GtkWidget *widget)
{
  OpfMarkdownView *self = OPF_MARKDOWN_VIEW(widget);
  focus_block(self, opf_markdown_view_get_place(self));
}

static void opf_markdown_view_constructed(GObject *object)
{
  OpfMarkdownView *self = OPF_MARKDOWN_VIEW(object);

  G_OBJECT_CLASS(opf_markdown_view_parent_class)->constructed(object);
  self->column = g_object_new(OPF_TYPE_MARKDOWN_COLUMN, NULL);
  gtk_container_add(GTK_CONTAINER(self), self->column);
  gtk_container_set_focus_vadjustment(GTK_CONTAINER(self->column), get_adjustment(self));
}

static void opf_markdown_view_destroy(GtkWidget *widget)
{
  forget_link(OPF_MARKDOWN_VIEW(widget));
  g_ptr_array_set_size(OPF_MARKDOWN_VIEW(widget)->widgets, 0);
  GTK_WIDGET_CLASS(opf_markdown_view_parent_class)->destroy(widget);
}

static void opf_markdown_view_finalize(GObject *object)
{
  OpfMarkdownView *self = OPF_MARKDOWN_VIEW(object);

  g_clear_pointer(&self->page, opf_markdown_unref);
  g_ptr_array_unref(self->widgets);
  G_OBJECT_CLASS(opf_markdown_view_parent_class)->finalize(object);
}

static void opf_markdown_view_class_init(OpfMarkdownViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->constructed = opf_markdown_view_constructed;
  G_OBJECT_CLASS(class)->finalize = opf_markdown_view_finalize;
  widget_class->size_allocate = size_allocate;
  widget_class->map = map;
  widget_class->destroy = opf_markdown_view_destroy;
  widget_class->grab_focus = grab_focus;
  link_signal =
      g_signal_new("link-activated", OPF_TYPE_MARKDOWN_VIEW, G_SIGNAL_RUN_LAST, 0,
                   g_signal_accumulator_true_handled, NULL, NULL, G_TYPE_BOOLEAN, 1, G_TYPE_STRING);
}

static void opf_markdown_view_init(OpfMarkdownView *self)
{
  self->widgets = g_ptr_array_new();
  self->destination = NOWHERE;
  opf_widget_set_class(self, "markdown", TRUE);
}
