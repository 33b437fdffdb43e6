#include "config.h"

#include "views/filter/filter-button.h"

#include <glib/gi18n.h>

#include "model/folding.h"
#include "present/messages/titles.h"
#include "query/filter/groups.h"
#include "widgets/view.h"

typedef struct {
  const char *name;
  OpfTransformKind kind;
} NamedTransform;

static const NamedTransform function_transforms[] = {
    {"focus", OPF_TRANSFORM_FOCUS},
    {"drop", OPF_TRANSFORM_DROP},
    {"merge", OPF_TRANSFORM_MERGE},
    {"fold", OPF_TRANSFORM_FOLD_MODULE},
};

static const NamedTransform switches[] = {
    {"own-code", OPF_TRANSFORM_OWN_CODE},
    {"hide-kernel", OPF_TRANSFORM_HIDE_KERNEL},
    {"hide-inlined", OPF_TRANSFORM_HIDE_INLINED},
    {"collapse-recursion", OPF_TRANSFORM_COLLAPSE_RECURSION},
    {"interpreter-frames", OPF_TRANSFORM_SHOW_INTERPRETER},
};

G_DECLARE_FINAL_TYPE(OpfFilterButton, opf_filter_button, OPF, FILTER_BUTTON, GtkMenuButton)

struct _OpfFilterButton {
  GtkMenuButton parent;
  OpfState *state;
  GActionMap *actions;
  GMenu *separations;
  guint offered; /* a bit for each separation in the menu */
};

G_DEFINE_FINAL_TYPE(OpfFilterButton, opf_filter_button, GTK_TYPE_MENU_BUTTON)

static OpfState *state_of(gpointer button)
{
  return OPF_FILTER_BUTTON(button)->state;
}

static OpfQuery *copy_query(gpointer button)
{
  return opf_query_copy(opf_state_get_query(state_of(button)));
}

static void transform(GSimpleAction *action, GVariant *name, gpointer self)
{
  g_autoptr(OpfQuery) query = copy_query(self);

  for (gsize i = 0; i < G_N_ELEMENTS(function_transforms); i++)
    if (g_str_equal(function_transforms[i].name, g_variant_get_string(name, NULL)))
      opf_query_add_function_transform(query, function_transforms[i].kind,
                                       opf_state_get_profile(state_of(self)),
                                       opf_state_get_selection(state_of(self))->function);
  opf_state_set_query(state_of(self), query);
}

static void flip_switch(GSimpleAction *action, GVariant *value, gpointer self)
{
  g_autoptr(OpfQuery) query = copy_query(self);

  for (gsize i = 0; i < G_N_ELEMENTS(switches); i++) {
    if (!g_str_equal(switches[i].name, g_action_get_name(G_ACTION(action))))
      continue;
    if (g_variant_get_boolean(value))
      opf_query_add_transform(query, switches[i].kind, NULL, NULL);
    else
      opf_query_remove_transforms(query, switches[i].kind);
  }
  opf_state_set_query(state_of(self), query);
}

static void invert(GSimpleAction *action, GVariant *value, gpointer self)
{
  g_autoptr(OpfQuery) query = copy_query(self);
  query->inverted = g_variant_get_boolean(value);
  opf_state_set_query(state_of(self), query);
}

static void separate(GSimpleAction *action, GVariant *separation, gpointer self)
{
  g_autoptr(OpfQuery) query = copy_query(self);
  query->separation = CLAMP(g_variant_get_int32(separation), 0, OPF_N_SEPARATIONS - 1);
  opf_state_set_query(state_of(self), query);
}

static void clear_filter(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_autoptr(OpfQuery) query = copy_query(self);
  opf_query_remove_all_parts(query);
  query->separation = OPF_SEPARATE_NONE;
  query->inverted = FALSE;
  opf_state_set_query(state_of(self), query);
}

static void go_back(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  opf_state_travel(state_of(self), -1);
}

static void go_forward(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  opf_state_travel(state_of(self), 1);
}

static void reset_zoom(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  opf_state_set_zoom(state_of(self), NULL);
}

static void back_out(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  if (opf_state_get_zoom(state_of(self)))
    opf_state_set_zoom(state_of(self), NULL);
  else
    opf_state_select(state_of(self), OPF_NONE);
}

static void copy_name(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  OpfState *state = state_of(self);
  OpfFunctionId function = opf_state_get_selection(state)->function;

  gtk_clipboard_set_text(gtk_widget_get_clipboard(self, GDK_SELECTION_CLIPBOARD),
                         opf_state_get_profile(state)->functions[function].name, -1);
  opf_state_notify(state, "%s", _("The name was copied"));
}

static void offer_separations(OpfFilterButton *self, const OpfProfile *profile)
{
  guint offered = 1 << OPF_SEPARATE_NONE;

  for (guint i = 0; profile && i < OPF_N_SEPARATIONS; i++)
    offered |= (guint)(opf_separation_applies(i, profile) != FALSE) << i;
  if (offered == self->offered)
    return;
  self->offered = offered;
  g_menu_remove_all(self->separations);
  for (guint i = 0; i < OPF_N_SEPARATIONS; i++) {
    g_autofree char *action = g_strdup_printf("win.separate(%u)", i);
    if (offered & 1U << i)
      g_menu_append(self->separations, opf_separation_title(i), action);
  }
}

static void update(gpointer view, OpfChanges changes)
{
  OpfFilterButton *self = view;
  const OpfQuery *query = opf_state_get_query(self->state);
  const OpfProfile *profile = opf_state_get_profile(self->state);
  gboolean has_function = opf_state_get_selection(self->state)->function != OPF_NONE;

  if (changes & OPF_CHANGED_PROFILE)
    offer_separations(self, profile);
  for (gsize i = 0; i < G_N_ELEMENTS(switches); i++)
    opf_show_action_state(self->actions, switches[i].name,
                          g_variant_new_boolean(opf_query_has_transform(query, switches[i].kind)));
  opf_show_action_state(self->actions, "invert", g_variant_new_boolean(query->inverted));
  opf_show_action_state(self->actions, "separate", g_variant_new_int32((int)query->separation));
  opf_enable_action(self->actions, "interpreter-frames",
                    profile && opf_profile_has_scripts(profile));
  opf_enable_action(self->actions, "transform", has_function);
  opf_enable_action(self->actions, "copy-name", has_function);
  opf_enable_action(self->actions, "back", opf_state_can_travel(self->state, -1));
  opf_enable_action(self->actions, "forward", opf_state_can_travel(self->state, 1));
}

GtkWidget *opf_filter_button_new(OpfState *state, GActionMap *actions)
{
  static const GActionEntry entries[] = {
      {"transform", transform, "s"},
      {"invert", NULL, NULL, "false", invert},
      {"separate", NULL, "i", "0", separate},
      {"clear-filter", clear_filter},
      {"back", go_back},
      {"forward", go_forward},
      {"reset-zoom", reset_zoom},
      {"back-out", back_out},
      {"copy-name", copy_name},
  };
  OpfFilterButton *self = g_object_new(opf_filter_button_get_type(), NULL);

  self->state = state;
  self->actions = actions;
  opf_add_actions(actions, entries, self);
  for (gsize i = 0; i < G_N_ELEMENTS(switches); i++)
    g_action_map_add_action_entries(
        actions, &(GActionEntry){switches[i].name, NULL, NULL, "false", flip_switch}, 1, self);
  opf_view_watch_always(
      self, state,
      OPF_CHANGED_PROFILE | OPF_CHANGED_QUERY | OPF_CHANGED_ZOOM | OPF_CHANGED_SELECTION, update);
  return GTK_WIDGET(self);
}

static void opf_filter_button_class_init(OpfFilterButtonClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/filter/filter-button.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfFilterButton, separations);
}

static void opf_filter_button_init(OpfFilterButton *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_button_set_image(GTK_BUTTON(self), gtk_image_new_from_icon_name("opflame-filter-symbolic",
                                                                      GTK_ICON_SIZE_BUTTON));
}
