/* Keeps the rings drained while the program runs hundreds of busy threads. The scheduler gives each
 * thread the same share of the CPUs, and one such share is then too little. So further threads take
 * turns with the main one. */
#pragma once

#include <glib.h>

typedef struct OpfRelay OpfRelay;

/* The calling thread has the first turn. Others call `drain` during theirs. */
OpfRelay *opf_relay_new(void (*drain)(gpointer data), gpointer data);

/* Call it during a turn. */
void opf_relay_free(OpfRelay *relay);

/* The first thread gives up its turn while it sleeps. */
void opf_relay_leave(OpfRelay *relay);
void opf_relay_enter(OpfRelay *relay);

/* Says how many threads there are for each CPU. Call it during a turn. */
void opf_relay_set_load(OpfRelay *relay, guint n_threads);
