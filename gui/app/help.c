#include "app/help.h"

#include "dialogs/manual/manual-window.h"
#include "widgets/view.h"

/* By the names of types, as most views keep their types to themselves. */
static const struct {
  const char *type, *link;
} topics[] = {
    {"OpfAssemblyPage", "annotation.md#assembly"},
    {"OpfBootDialog", "boot.md"},
    {"OpfBootView", "boot.md#the-boot-page"},
    {"OpfCallTreeView", "tables.md#call-tree"},
    {"OpfCallersView", "tables.md#callers-and-callees"},
    {"OpfChipsView", "user-guide.md#finding-and-filtering"},
    {"OpfCompareView", "comparing.md"},
    {"OpfCountersView", "counting.md#in-the-window"},
    {"OpfDiagnosticsDialog", "permissions.md#diagnostics"},
    {"OpfWarningsView", "troubleshooting.md#warnings"},
    {"OpfEventsDialog", "events.md#the-dialog"},
    {"OpfFactsView", "user-guide.md#pages-and-panes"},
    {"OpfFilterButton", "user-guide.md#finding-and-filtering"},
    {"OpfFlameView", "flame-graphs.md"},
    {"OpfFunctionsView", "tables.md#functions"},
    {"OpfLabPane", "labs.md"},
    {"OpfMemoryView", "memory.md#the-memory-page"},
    {"OpfLatencyView", "latency.md"},
    {"OpfModulesView", "annotation.md#the-modules-page"},
    {"OpfOutputView", "user-guide.md#while-it-records"},
    {"OpfPresetButton", "events.md#presets"},
    {"OpfProcessesView", "timeline.md#the-process-chart"},
    {"OpfReportDialog", "reports.md"},
    {"OpfRunsView", "user-guide.md#runs-and-comparing"},
    {"OpfSearchBar", "user-guide.md#finding-and-filtering"},
    {"OpfSourceView", "annotation.md"},
    {"OpfStallsView", "stalls.md"},
    {"OpfTargetPopover", "user-guide.md#choosing-what-to-record"},
    {"OpfTimeChartView", "time-chart.md"},
    {"OpfTimelineView", "timeline.md"},
    {"OpfMarksView", "marks.md"},
    {"OpfWaitsView", "waiting.md#waits"},
};

/* The topic of `widget`, or of the nearest one around it that has one. */
static const char *find_topic(GtkWidget *widget)
{
  for (; widget; widget = gtk_widget_get_parent(widget))
    for (gsize i = 0; i < G_N_ELEMENTS(topics); i++)
      if (g_str_equal(G_OBJECT_TYPE_NAME(widget), topics[i].type))
        return topics[i].link;
  return NULL;
}

static const char *choose_topic(const OpfParts *parts)
{
  const char *topic = find_topic(gtk_window_get_focus(parts->window));

  if (gtk_widget_get_visible(parts->banner))
    return "troubleshooting.md";
  if (topic || !opf_state_get_profile(parts->state))
    return topic ? topic : "first-profile.md";
  topic = find_topic(opf_workspace_get_current_view(parts->workspace));
  return topic ? topic : "user-guide.md";
}

static void show_help(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const OpfParts *parts = data;
  opf_manual_window_show(parts->window, choose_topic(parts));
}

static void show_manual(GSimpleAction *action, GVariant *link, gpointer data)
{
  const OpfParts *parts = data;
  opf_manual_window_show(parts->window, g_variant_get_string(link, NULL));
}

/* The application's accelerators do not reach dialogs, so this sees the keys of every widget. */
static gboolean on_any_key(GSignalInvocationHint *hint, guint n_values, const GValue *values,
                           gpointer owner)
{
  GtkWidget *widget = g_value_get_object(&values[0]);
  const GdkEventKey *event = g_value_get_boxed(&values[1]);

  if (event->keyval == GDK_KEY_F1 && !(event->state & gtk_accelerator_get_default_mod_mask()) &&
      GTK_IS_WINDOW(widget) && gtk_window_get_transient_for(GTK_WINDOW(widget)) == owner) {
    const char *topic = find_topic(widget);
    opf_manual_window_show(owner, topic ? topic : "user-guide.md");
  }
  return TRUE;
}

static guint get_key_signal(void)
{
  return g_signal_lookup("key-press-event", GTK_TYPE_WIDGET);
}

static void remove_hook(gpointer hook)
{
  g_signal_remove_emission_hook(get_key_signal(), GPOINTER_TO_SIZE(hook));
}

void opf_help_install(OpfParts *parts)
{
  static const GActionEntry entries[] = {{"help", show_help}, {"manual", show_manual, "s"}};
  gulong hook = g_signal_add_emission_hook(get_key_signal(), 0, on_any_key, parts->window, NULL);

  opf_add_actions(parts->window, entries, parts);
  g_object_set_data_full(G_OBJECT(parts->window), "help-hook", GSIZE_TO_POINTER(hook), remove_hook);
}
