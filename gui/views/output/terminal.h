/* A terminal in the theme's colours, with copy and paste. */
#pragma once

#include <vte/vte.h>

/* Returns a shown box with the terminal and its scroll bar. */
GtkWidget *opf_terminal_new(const char *name, VteTerminal **terminal);
