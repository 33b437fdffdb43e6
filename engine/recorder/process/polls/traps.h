/* The breakpoints on one thread's polls. They get a budget of hits, and rest when it is spent, so
 * that a loop of very short turns is not slowed. Any thread may call these, one at a time. */
#pragma once

#include "recorder/process/polls/breakpoints.h"

/* x86 has four breakpoints. */
#define OPF_MOST_TRAPS 4

typedef enum {
  OPF_SIGHTING_ENTRY,  /* of `function` */
  OPF_SIGHTING_RETURN, /* to the loop */
  OPF_SIGHTING_SIGHT,  /* from now on it is `sight` */
} OpfSightingKind;

typedef struct {
  OpfSightingKind kind;
  OpfHit hit; /* a change of sight has only the time, and the address that is watched */
  guint function;
  OpfSight sight;
} OpfSighting;

typedef struct OpfTraps OpfTraps;

/* A roomy ring bears a later opf_traps_tend(). Fails without `error` if locked memory is short. */
OpfTraps *opf_traps_new(OpfAccess *access, guint32 tid, gboolean is_roomy, GError **error);
void opf_traps_free(OpfTraps *traps);

/* It is readable when opf_traps_tend() is due. */
int opf_traps_fd(const OpfTraps *traps);

/* Watches the functions that have a bit in `chosen`, in the place of the others. `was_blind`
 * says that the thread has been calling one of them unseen. */
gboolean opf_traps_choose(OpfTraps *traps, const OpfPollPlaces *places, guint32 chosen,
                          gboolean was_blind, GError **error);

/* A bit for each function that has a trap. An unused one may have made room for the loop's. */
guint32 opf_traps_watched(const OpfTraps *traps);

/* Says where the loop's poll returns to. If other polls spend the budget, that place is watched
 * while the functions rest. */
void opf_traps_set_loop(OpfTraps *traps, guint64 return_address);

/* Returns the latest time at which to call it again, or G_MAXUINT64. */
guint64 opf_traps_tend(OpfTraps *traps);

/* Moves the sightings so far to the end of `sightings`, in the order of time. */
void opf_traps_take(OpfTraps *traps, GArray *sightings);
