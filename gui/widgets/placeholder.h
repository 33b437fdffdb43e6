/* What a view shows in place of content: why there is none, and what to do about it. */
#pragma once

#include <gtk/gtk.h>

#define OPF_TYPE_PLACEHOLDER (opf_placeholder_get_type())
G_DECLARE_FINAL_TYPE(OpfPlaceholder, opf_placeholder, OPF, PLACEHOLDER, GtkScrolledWindow)

/* Both texts are plain. `icon` and `text` may be NULL; a small pane does better without an icon. */
GtkWidget *opf_placeholder_new(const char *icon, const char *title, const char *text);
void opf_placeholder_set_text(OpfPlaceholder *self, const char *title, const char *text);

/* Adds a button and returns it. `action` is a detailed action name, or NULL. */
GtkWidget *opf_placeholder_add_button(OpfPlaceholder *self, const char *label, const char *action);
