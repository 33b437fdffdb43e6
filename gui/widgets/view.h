/* What every view needs: to follow the state, and to look and read like the others.
 *
 * A view is made by `GtkWidget *opf_NAME_view_new(OpfState *state)`, which returns it shown. The
 * state outlives it, so it keeps the pointer without a reference. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

/* The path of a file that a meson.build added to `gui_resources`, given from the gui folder. */
#define OPF_RESOURCE(path) "/org/opflame/Opflame/" path

typedef void (*OpfViewUpdate)(gpointer view, OpfChanges changes);

/* Calls `update` when any of `interests` has changed, but only while `view` is on the screen. A
 * hidden view gets all that it missed, in one call, when it appears. The first call has them all.
 */
void opf_view_watch(gpointer view, OpfState *state, OpfChanges interests, OpfViewUpdate update);

/* The same for a widget that must keep up while hidden, as when it shows and hides itself. The
 * first call is made at once. */
void opf_view_watch_always(gpointer view, OpfState *state, OpfChanges interests,
                           OpfViewUpdate update);

/* Activates an action of the window by its detailed name, such as "win.page::compare". */
void opf_widget_activate_action(gpointer widget, const char *detailed_name);

/* The name that a screen reader says, and that tests look for. */
void opf_widget_set_accessible_name(gpointer widget, const char *name);

void opf_widget_set_class(gpointer widget, const char *css_class, gboolean present);

/* Lets a spin button take "2.5", "2,5" and "10 000" in any language. Left alone, it would stop
 * reading at the first sign that it does not know, and use what came before. */
void opf_spin_button_read_typed_numbers(GtkSpinButton *spin);

/* A shown button with a symbolic icon. `name` is its tooltip and its accessible name. */
GtkWidget *opf_icon_button_new(const char *icon, const char *name);

/* A shown label that starts at the left, and ends in an ellipsis rather than widen the window.
 * `css_class` may be NULL. */
GtkWidget *opf_label_new(const char *text, const char *css_class);

/* Adds actions that call back with `data`. */
#define opf_add_actions(map, entries, data)                                                        \
  g_action_map_add_action_entries(G_ACTION_MAP(map), entries, G_N_ELEMENTS(entries), data)

/* Appends an item whose `text` is shown as it is, underscores too. Takes a floating `target`. */
void opf_menu_append_text(GMenu *menu, const char *text, const char *action, GVariant *target);

void opf_enable_action(gpointer map, const char *name, gboolean enabled);

/* Sets the state that an action shows, without activating it. */
void opf_show_action_state(gpointer map, const char *name, GVariant *state);

/* Destroys all children. */
void opf_container_clear(gpointer container);
