/* The signals that opflame-cli gets while it records. There is one such watch at a time. */
#pragma once

#include <glib.h>

/* Called on the main context. `sender` is 0 for the terminal. */
typedef void (*OpfCliSignalHandler)(int number, GPid sender, gpointer data);

/* Catches the signals that would end this process, and that a person or a script may send. */
void opf_cli_signals_watch(OpfCliSignalHandler handler, gpointer data);
void opf_cli_signals_unwatch(void);

/* Calls the handler for those that have arrived. */
void opf_cli_signals_dispatch(void);

/* Whether this process was started with the signal ignored, as a command then is too. */
gboolean opf_cli_signal_was_ignored(int number);

/* While this is on, Ctrl+Z does not stop this process. Any other SIGTSTP still does. */
void opf_cli_signals_ignore_suspend_key(gboolean ignore);
