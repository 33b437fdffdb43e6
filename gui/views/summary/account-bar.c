#include "config.h"

#include "views/summary/account-bar.h"

#include <glib/gi18n.h>

#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "state/evidence.h"
#include "widgets/drawing.h"
#include "widgets/view.h"

/* In pixels. */
#define GAP 2
#define LEAST_WIDTH 10
#define PADDING 7
#define RADIUS 4

G_DECLARE_FINAL_TYPE(OpfAccountBar, opf_account_bar, OPF, ACCOUNT_BAR, GtkBox)

struct _OpfAccountBar {
  GtkBox parent;
  OpfState *state;
  GtkWidget *buttons[OPF_N_ACCOUNT_PARTS];
  const char *titles[OPF_N_ACCOUNT_PARTS];
  OpfTimes times;
  OpfQuery *before_choice; /* the run's last query without a single part, or NULL */
};

G_DEFINE_FINAL_TYPE(OpfAccountBar, opf_account_bar, GTK_TYPE_BOX)

static OpfAccountPart part_of(const OpfAccountBar *self, const GtkWidget *button)
{
  OpfAccountPart part = 0;

  while (self->buttons[part] != button)
    part++;
  return part;
}

static char *describe_part(const OpfAccountBar *self, OpfAccountPart part)
{
  g_autofree char *time = opf_format_duration(self->times.parts[part]);
  return g_strjoin(" ", self->titles[part], time, NULL);
}

static void draw_label(GtkWidget *button, cairo_t *cr, const char *whole, const char *brief)
{
  int room = gtk_widget_get_allocated_width(button) - 2 * PADDING, height;
  const char *text = opf_string_width(button, whole) <= room ? whole : brief;

  if (opf_string_width(button, text) > room)
    return;
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(button, text);
  pango_layout_get_pixel_size(layout, NULL, &height);
  cairo_move_to(cr, PADDING, (gtk_widget_get_allocated_height(button) - height) >> 1);
  pango_cairo_show_layout(cr, layout);
}

static gboolean draw_part(GtkWidget *button, cairo_t *cr, OpfAccountBar *self)
{
  OpfAccountPart part = part_of(self, button);
  OpfTheme theme = opf_theme_of(button);
  OpfColour fill = opf_palette_account(part, theme.dark);
  cairo_rectangle_t box = {0, 0, gtk_widget_get_allocated_width(button),
                           gtk_widget_get_allocated_height(button)};
  g_autofree char *label = describe_part(self, part);

  if (!opf_query_allows(opf_state_get_query(self->state), OPF_SET_ACCOUNT_PARTS, part))
    fill = opf_colour_mix(fill, theme.background, 0.65);
  if (gtk_widget_get_state_flags(button) & GTK_STATE_FLAG_PRELIGHT)
    fill = opf_colour_mix(fill, theme.text, 0.12);
  fill = opf_theme_text_fill(&theme, fill);
  opf_cairo_set_colour(cr, fill);
  opf_theme_fill_box(&theme, cr, box, RADIUS);
  opf_cairo_set_colour(cr, opf_palette_text(fill));
  draw_label(button, cr, label, self->titles[part]);
  if (gtk_widget_has_visible_focus(button)) {
    cairo_new_path(cr);
    opf_cairo_rounded_rectangle(cr, 2, 2, box.width - 4, box.height - 4, RADIUS - 1);
    cairo_stroke(cr);
  }
  return GDK_EVENT_STOP;
}

static void on_part_clicked(GtkWidget *button, OpfAccountBar *self)
{
  opf_evidence_toggle_part(self->state, part_of(self, button), self->before_choice);
}

static void note_query(OpfAccountBar *self, OpfChanges changes)
{
  const OpfQuery *query = opf_state_get_query(self->state);
  gboolean has_choice = query->sets[OPF_SET_ACCOUNT_PARTS]->len == 1;

  if (!has_choice || (changes & OPF_CHANGED_RUN))
    g_clear_pointer(&self->before_choice, opf_query_free);
  if (!has_choice)
    self->before_choice = opf_query_copy(query);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfAccountBar *self = view;
  const OpfFindings *findings = opf_state_get_findings(self->state);
  const OpfRunAccount *account = findings ? findings->account : NULL;

  note_query(self, changes);
  gtk_widget_set_visible(view, account && account->is_wall_clock && account->run.total > 0);
  if (!gtk_widget_get_visible(view))
    return;
  self->times = account->run;
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++) {
    self->titles[part] = opf_account_part_title(account->filter->profile, part);
    g_autofree char *name = describe_part(self, part);
    g_autofree char *share = opf_format_share(self->times.parts[part], self->times.total);
    g_autofree char *tip = g_strdup_printf("%s (%s)\n%s", name, share, opf_account_part_help(part));

    gtk_widget_set_visible(self->buttons[part], opf_account_part_shows(account, part));
    gtk_widget_set_tooltip_text(self->buttons[part], tip);
    opf_widget_set_accessible_name(self->buttons[part], name);
  }
  gtk_widget_queue_resize(view);
}

GtkWidget *opf_account_bar_new(OpfState *state)
{
  OpfAccountBar *self =
      g_object_new(opf_account_bar_get_type(), "spacing", GAP, "margin-top", 5, NULL);

  self->state = state;
  opf_widget_set_class(self, "account", TRUE);
  opf_widget_set_accessible_name(self, _("Where the time went"));
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++) {
    /* The empty label gives it the height of a line. */
    GtkWidget *button = self->buttons[part] = g_object_new(
        GTK_TYPE_BUTTON, "label", "", "focus-on-click", FALSE, "width-request", LEAST_WIDTH, NULL);
    g_signal_connect(button, "draw", G_CALLBACK(draw_part), self);
    g_signal_connect(button, "clicked", G_CALLBACK(on_part_clicked), self);
    gtk_container_add(GTK_CONTAINER(self), button);
  }
  opf_view_watch_always(self, state, OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_QUERY,
                        update);
  return GTK_WIDGET(self);
}

/* Each part gets its least width, and its share of the rest. */
static void size_allocate(GtkWidget *widget, GtkAllocation *allocation)
{
  OpfAccountBar *self = OPF_ACCOUNT_BAR(widget);
  double shown = 0, passed = 0;
  int spare = allocation->width + GAP, x = 0, given = 0;

  GTK_WIDGET_CLASS(opf_account_bar_parent_class)->size_allocate(widget, allocation);
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++) {
    if (gtk_widget_get_visible(self->buttons[part])) {
      shown += self->times.parts[part];
      spare -= LEAST_WIDTH + GAP;
    }
  }
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS && spare > 0; part++) {
    if (!gtk_widget_get_visible(self->buttons[part]))
      continue;
    passed += self->times.parts[part];
    int extra = (int)(spare * (passed / shown)) - given;
    GtkAllocation place = {allocation->x + x, allocation->y, LEAST_WIDTH + extra,
                           allocation->height};

    if (gtk_widget_get_direction(widget) == GTK_TEXT_DIR_RTL)
      place.x = allocation->x + allocation->width - x - place.width;
    gtk_widget_size_allocate(self->buttons[part], &place);
    given += extra;
    x += place.width + GAP;
  }
}

static void opf_account_bar_finalize(GObject *object)
{
  g_clear_pointer(&OPF_ACCOUNT_BAR(object)->before_choice, opf_query_free);
  G_OBJECT_CLASS(opf_account_bar_parent_class)->finalize(object);
}

static void opf_account_bar_class_init(OpfAccountBarClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_account_bar_finalize;
  GTK_WIDGET_CLASS(class)->size_allocate = size_allocate;
}

static void opf_account_bar_init(OpfAccountBar *self)
{
}
