/* Hears the signals that the client's whole job gets, as a local command would, and as the keeper
 * does. None of them ends or stops this process. */
#pragma once

#include <glib.h>

/* Call it before any thread starts. `handler` is called on the main context. */
void opf_job_signals_watch(void (*handler)(int number, gpointer data), gpointer data);

/* Whether the signal that the client got from `sender` has just come here too. */
gboolean opf_job_signals_have_heard(int number, GPid sender);
