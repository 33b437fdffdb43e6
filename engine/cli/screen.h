/* The whole terminal, for a page that is drawn again and again, with keys that act at once. There
 * is one at a time, on the main context. */
#pragma once

#include <glib.h>

/* Beyond the characters. */
enum {
  OPF_KEY_UP = 0x100,
  OPF_KEY_DOWN,
  OPF_KEY_REDRAW, /* the size has changed, or the program is back in the foreground */
};

typedef void (*OpfKeyHandler)(int key, gpointer data);

typedef struct OpfScreen OpfScreen;

/* Returns NULL unless standard input and output are a terminal that can move its cursor. */
OpfScreen *opf_screen_open(OpfKeyHandler handler, gpointer data);

/* Gives the terminal back as it was. */
void opf_screen_close(OpfScreen *screen);

guint opf_screen_height(const OpfScreen *screen);

/* Replaces the page with lines of harmless text, cut to the width. The line with the number
 * `heading`, from 0, stands out, and `footer` goes on the last one. */
void opf_screen_draw(OpfScreen *screen, const char *lines, guint heading, const char *footer);
