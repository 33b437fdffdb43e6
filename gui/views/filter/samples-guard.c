#include "config.h"

#include "views/filter/samples-guard.h"

#include <glib/gi18n.h>

#include "widgets/placeholder.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfSamplesGuard, opf_samples_guard, OPF, SAMPLES_GUARD, GtkStack)

struct _OpfSamplesGuard {
  GtkStack parent;
  OpfState *state;
  GtkWidget *view, *placeholder, *clear, *counters;
};

G_DEFINE_FINAL_TYPE(OpfSamplesGuard, opf_samples_guard, GTK_TYPE_STACK)

static void update(gpointer view, OpfChanges changes)
{
  OpfSamplesGuard *self = view;
  OpfPlaceholder *placeholder = OPF_PLACEHOLDER(self->placeholder);
  const OpfFilter *filter = opf_state_get_filter(self->state);
  gboolean empty = filter && filter->is_empty;

  gtk_stack_set_visible_child(view, empty ? self->placeholder : self->view);
  if (!empty)
    return;
  gboolean filtered = opf_query_n_parts(filter->query) > 0;
  gboolean recording = opf_state_is_recording(self->state);
  gtk_widget_set_visible(self->clear, filtered);
  gtk_widget_set_visible(self->counters,
                         !filtered && !recording && filter->profile->n_counters > 0);
  if (filtered)
    opf_placeholder_set_text(placeholder, _("No Samples Match the Filter"),
                             _("Remove a part of it, or clear it to see the whole profile."));
  else if (recording)
    opf_placeholder_set_text(placeholder, _("Waiting for Samples"),
                             _("They appear as soon as the program does some work."));
  else
    opf_placeholder_set_text(placeholder, _("No Samples"),
                             _("The run only counted events, or it was over before the first "
                               "sample was due."));
}

GtkWidget *opf_samples_guard_new(OpfState *state, GtkWidget *view)
{
  OpfSamplesGuard *self =
      g_object_new(opf_samples_guard_get_type(), "visible", TRUE, "homogeneous", FALSE, NULL);

  self->state = state;
  self->view = view;
  self->placeholder = opf_placeholder_new(OPF_APP_ID "-symbolic", "", NULL);
  self->clear = opf_placeholder_add_button(OPF_PLACEHOLDER(self->placeholder), _("_Clear Filter"),
                                           "win.clear-filter");
  self->counters = opf_placeholder_add_button(OPF_PLACEHOLDER(self->placeholder),
                                              _("Show _Counters"), "win.page::counters");
  gtk_container_add(GTK_CONTAINER(self), view);
  gtk_container_add(GTK_CONTAINER(self), self->placeholder);
  opf_view_watch_always(self, state, OPF_CHANGED_FILTER | OPF_CHANGED_RECORDING, update);
  return GTK_WIDGET(self);
}

static void opf_samples_guard_class_init(OpfSamplesGuardClass *class)
{
}

static void opf_samples_guard_init(OpfSamplesGuard *self)
{
}
