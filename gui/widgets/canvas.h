/* A drawing area whose drawn items a screen reader can walk, as a list. */
#pragma once

#include <gtk/gtk.h>

#define OPF_NO_ITEM G_MAXUINT

typedef struct {
  const char *name;  /* for programs */
  const char *title; /* for people, not yet translated */
  const char *key;   /* that does the same, as ATK writes it */
  void (*run)(gpointer owner, guint index);
} OpfCanvasAction;

/* What the owner tells of its items. Strings are plain text, which the canvas frees. */
typedef struct {
  guint (*count)(gpointer owner);
  /* The item that the keyboard is on, or OPF_NO_ITEM. */
  guint (*cursor)(gpointer owner);
  char *(*name)(gpointer owner, guint index);
  char *(*description)(gpointer owner, guint index);
  /* The item that this one branches from, or OPF_NO_ITEM. May itself be NULL. */
  guint (*parent)(gpointer owner, guint index);
  /* Sets the place in the canvas's coordinates, and returns whether any of it is in view. */
  gboolean (*locate)(gpointer owner, guint index, GdkRectangle *area);
  gboolean (*is_selected)(gpointer owner, guint index);

  /* Moves the cursor, and scrolls to it. */
  void (*go_to)(gpointer owner, guint index);
  void (*set_selected)(gpointer owner, guint index, gboolean selected);
  gboolean selects_many;
  const OpfCanvasAction *actions; /* the default comes first */
  guint n_actions;
} OpfCanvasItems;

#define OPF_TYPE_CANVAS (opf_canvas_get_type())
G_DECLARE_FINAL_TYPE(OpfCanvas, opf_canvas, OPF, CANVAS, GtkDrawingArea)

/* Shown, focusable, and with pointer, scroll and key events on. A screen reader says `name`, and
 * then `usage`. `items` is static, and `owner` lasts until the canvas is destroyed. */
GtkWidget *opf_canvas_new(const char *name, const char *usage, const OpfCanvasItems *items,
                          gpointer owner);

/* Redraws, after the indexes have changed their meaning. */
void opf_canvas_items_changed(OpfCanvas *self);

/* Tells screen readers what has become of the cursor, of its item's name, and of the selection. */
void opf_canvas_announce(OpfCanvas *self);
