/* Keeps the recorder's other threads off the CPUs on which a program is being read. With a third
 * thread in a CPU's queue, the scheduler often lets the program run on before its reader. */
#pragma once

#include <glib.h>
#include <sched.h>

typedef struct {
  cpu_set_t allowed; /* to the recorder; empty if that is unknown */
  cpu_set_t used;
} OpfDetour;

void opf_detour_init(OpfDetour *detour);

/* Moves all threads but those in `staying` off the `busy` CPUs, unless that leaves none. With no
 * busy CPU they may run anywhere again. */
void opf_detour_avoid(OpfDetour *detour, const cpu_set_t *busy, const guint32 *staying,
                      guint n_staying);
