#include "config.h"

#include "views/time-chart/time-chart-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/amounts.h"
#include "present/messages/time-chart-text.h"
#include "views/time-chart/chart-area.h"
#include "widgets/drawing.h"
#include "widgets/legend.h"
#include "widgets/view.h"

#define OPF_TYPE_TIME_CHART_VIEW (opf_time_chart_view_get_type())
G_DECLARE_FINAL_TYPE(OpfTimeChartView, opf_time_chart_view, OPF, TIME_CHART_VIEW, GtkBox)

struct _OpfTimeChartView {
  GtkBox parent;
  OpfState *state;
  OpfChartArea *area;
  GtkWidget *origin, *legend;
  GtkToggleButton *follow;
  OpfChartData *data;  /* or NULL */
  GArray *unfolded;    /* of OpfFunctionId */
  gboolean needs_more; /* the user has moved to times that the data lacks */
};

G_DEFINE_FINAL_TYPE(OpfTimeChartView, opf_time_chart_view, GTK_TYPE_BOX)

static void show_legend(OpfTimeChartView *self)
{
  g_autoptr(GPtrArray) legend = opf_legend_new();
  OpfTheme theme = opf_theme_of(self);

  for (guint i = 0; self->data && i < self->data->legend->len; i++) {
    const OpfLegendKey *key = &g_array_index(self->data->legend, OpfLegendKey, i);
    g_autofree char *title = opf_text_brief(key->title);
    opf_legend_append(legend, opf_theme_text_fill(&theme, theme.dark ? key->dark : key->light),
                      title);
  }
  g_autofree char *markup = opf_legend_markup(legend);
  gtk_label_set_markup(GTK_LABEL(self->legend), markup);
  gtk_widget_set_tooltip_markup(self->legend, markup);
}

static gboolean follows(OpfTimeChartView *self)
{
  return gtk_toggle_button_get_active(self->follow);
}

static void show_origin(OpfTimeChartView *self)
{
  const OpfProfile *profile = self->data->filter->profile;
  gboolean is_latest = self->data->since && follows(self);
  g_autofree char *origin = opf_time_chart_origin(self->data->chart);
  g_autofree char *time =
      opf_format_duration((double)(is_latest ? OPF_FOLLOWED_TIME : profile->end - profile->start));
  /* Translators: %s is a time such as "30.0 s", in a recording that goes on. */
  g_autofree char *part = g_strdup_printf(is_latest ? _("The last %s") : _("Held at %s"), time);
  g_autofree char *both = g_strjoin(" · ", part, origin, NULL);
  gboolean is_part = opf_chart_is_outgrown(self->state) && (is_latest || !follows(self));

  gtk_label_set_text(GTK_LABEL(self->origin), is_part ? both : origin);
}

static void show_data(OpfTimeChartView *self, OpfChartData *data)
{
  g_clear_pointer(&self->data, opf_chart_data_unref);
  self->data = data ? opf_chart_data_ref(data) : NULL;
  self->needs_more = FALSE;
  opf_chart_area_set_data(self->area, data, follows(self));
  if (data)
    show_origin(self);
  else
    gtk_label_set_text(GTK_LABEL(self->origin), "");
  show_legend(self);
}

static gpointer compute(gpointer data, const OpfProgress *progress, GError **error)
{
  return opf_chart_data_compute(data, progress->cancellable, error) ? data : NULL;
}

static void on_computed(gpointer owner, gpointer result, gpointer input)
{
  show_data(owner, result);
}

static void on_failed(gpointer owner, const GError *error, gpointer input)
{
  OpfTimeChartView *self = owner;

  self->needs_more = FALSE;
  opf_state_report_error(self->state, NULL, error);
}

static void offer_following(OpfTimeChartView *self)
{
  gboolean is_offered = opf_chart_is_outgrown(self->state);

  if (!is_offered && gtk_widget_is_focus(GTK_WIDGET(self->follow)))
    gtk_widget_grab_focus(GTK_WIDGET(self->area));
  gtk_widget_set_visible(GTK_WIDGET(self->follow), is_offered);
}

static void update(gpointer view, OpfChanges changes)
{
  static const OpfJobKind kind = {N_("Building the time chart…"), compute, on_computed,
                                  (GDestroyNotify)opf_chart_data_unref, .failed = on_failed};
  OpfTimeChartView *self = view;
  OpfJobs *jobs = opf_state_get_jobs(self->state);

  if (changes & OPF_CHANGED_RUN) {
    g_array_set_size(self->unfolded, 0);
    show_data(self, NULL);
  }
  if (changes & (OPF_CHANGED_RUN | OPF_CHANGED_RECORDING))
    gtk_toggle_button_set_active(self->follow, TRUE);
  offer_following(self);

  OpfChartCourse course = follows(self)      ? OPF_CHART_FOLLOWS
                          : self->needs_more ? OPF_CHART_CATCHES_UP
                                             : OPF_CHART_HOLDS;
  OpfChartData *data = opf_state_get_filter(self->state)
                           ? opf_chart_data_new(self->state, course, self->unfolded, self->data)
                           : NULL;
  if (data) {
    opf_jobs_start(jobs, self, &kind, data);
    return;
  }
  opf_jobs_cancel(jobs, self, &kind);
  self->needs_more = FALSE;
  if (self->data)
    show_origin(self);
}

static void on_follow_toggled(OpfTimeChartView *self)
{
  if (!opf_chart_is_outgrown(self->state))
    return;
  opf_chart_area_follow(self->area, follows(self));
  update(self, 0);
}

/* A short recording goes on growing in the chart. It is followed later if all of it is in view. */
static void on_moved(OpfTimeChartView *self, guint move)
{
  gboolean is_outgrown = opf_chart_is_outgrown(self->state), was_following = follows(self);
  gboolean needs_more = is_outgrown && move != OPF_CHART_MOVE_WITHIN && !self->needs_more;

  self->needs_more |= needs_more;
  gtk_toggle_button_set_active(self->follow, move == OPF_CHART_MOVE_TO_ALL && !is_outgrown);
  if (needs_more && !was_following)
    update(self, 0);
}

static void unfold(OpfTimeChartView *self, guint node)
{
  opf_time_chart_unfold(self->data->chart, node, self->unfolded);
  update(self, 0);
}

static void zoom_in(GSimpleAction *action, GVariant *parameter, gpointer view)
{
  opf_chart_area_zoom_in(OPF_TIME_CHART_VIEW(view)->area);
}

static void zoom_out(GSimpleAction *action, GVariant *parameter, gpointer view)
{
  opf_chart_area_zoom_out(OPF_TIME_CHART_VIEW(view)->area);
}

static void zoom_to_all(GSimpleAction *action, GVariant *parameter, gpointer view)
{
  opf_chart_area_zoom_to_all(OPF_TIME_CHART_VIEW(view)->area);
}

void opf_time_chart_view_limit_query(GtkWidget *view, OpfQuery *query)
{
  opf_chart_area_limit_query(OPF_TIME_CHART_VIEW(view)->area, query);
}

GtkWidget *opf_time_chart_view_new(OpfState *state)
{
  static const GActionEntry entries[] = {
      {"zoom-in", zoom_in}, {"zoom-out", zoom_out}, {"zoom-to-all", zoom_to_all}};
  OpfTimeChartView *self = g_object_new(OPF_TYPE_TIME_CHART_VIEW, NULL);
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();

  self->state = state;
  self->area = opf_chart_area_new(state);
  gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(self->area));
  gtk_widget_set_tooltip_text(self->origin, opf_time_chart_caveat());
  opf_add_actions(actions, entries, self);
  gtk_widget_insert_action_group(GTK_WIDGET(self), "time-chart", G_ACTION_GROUP(actions));
  g_signal_connect_swapped(self->area, "unfold", G_CALLBACK(unfold), self);
  g_signal_connect_swapped(self->area, "moved", G_CALLBACK(on_moved), self);
  g_signal_connect_swapped(self->follow, "toggled", G_CALLBACK(on_follow_toggled), self);
  g_signal_connect_swapped(self->area, "style-updated", G_CALLBACK(show_legend), self);
  opf_view_watch(self, state,
                 OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_SEARCH | OPF_CHANGED_RECORDING,
                 update);
  return GTK_WIDGET(self);
}

gboolean opf_time_chart_view_applies(OpfState *state, GtkWidget *view)
{
  return opf_time_chart_applies(opf_state_get_filter(state));
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_TIME_CHART_VIEW(widget)->area));
}

static void opf_time_chart_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_TIME_CHART_VIEW(object)->data, opf_chart_data_unref);
  g_array_unref(OPF_TIME_CHART_VIEW(object)->unfolded);
  G_OBJECT_CLASS(opf_time_chart_view_parent_class)->finalize(object);
}

static void opf_time_chart_view_class_init(OpfTimeChartViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_time_chart_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/time-chart/time-chart-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfTimeChartView, origin);
  gtk_widget_class_bind_template_child(widget_class, OpfTimeChartView, legend);
  gtk_widget_class_bind_template_child(widget_class, OpfTimeChartView, follow);
}

static void opf_time_chart_view_init(OpfTimeChartView *self)
{
  self->unfolded = g_array_new(FALSE, FALSE, sizeof(OpfFunctionId));
  gtk_widget_init_template(GTK_WIDGET(self));
}
