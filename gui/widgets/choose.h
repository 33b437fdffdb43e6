/* Asks for files through the desktop's own dialog, without blocking. */
#pragma once

#include <gtk/gtk.h>

/* `paths` has at least one, and stays the caller's. */
typedef void (*OpfChosen)(gpointer widget, const char *const *paths, gpointer data);

typedef struct {
  GtkFileChooserAction action;
  const char *title;
  const char *name;   /* to suggest when saving */
  const char *folder; /* to start in, or NULL */
  gboolean several;
  const char *check_box; /* the label of one that starts unchecked, or NULL */
} OpfChoice;

/* Calls `chosen`, unless the user cancels or `widget` is destroyed first. `data` is not freed. */
void opf_choose(gpointer widget, const OpfChoice *choice, OpfChosen chosen, gpointer data);

/* For `chosen` to ask whether the check box was checked. */
gboolean opf_choice_was_checked(gpointer widget);
