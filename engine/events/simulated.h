/* The events that Valgrind's Callgrind and Cachegrind simulate, and the caches that they model. */
#pragma once

#include "model/profile.h"

/* Every simulated event's name starts with this. */
#define OPF_SIMULATED "simulated-"

typedef struct {
  const char *name;
  const char *title;      /* both are for _() */
  const char *heading;    /* of a narrow column */
  const char *columns[3]; /* of Valgrind's files, which add up to it */
  const char *base;       /* for misses, the event that they are a share of; else NULL */
  const char *rate_key;   /* for scripts, if it has a base */
  const char *measured;   /* the processor's event that it stands in for */
  const char *amount;     /* a format for a count of it, still to be translated */
  gboolean is_base;       /* it mostly serves for the rates of others */
} OpfSimulatedEvent;

/* It ends with an empty row. */
extern const OpfSimulatedEvent opf_simulated_events[];

/* The row of this name, or NULL. */
const OpfSimulatedEvent *opf_simulated_event(const char *name);

/* The row of this name, or the one that stands in for the processor's event of this name. */
const OpfSimulatedEvent *opf_simulated_event_for(const char *name);

/* The event that Valgrind calls `column`, such as "Ir" or "D1mr", or OPF_NONE. */
OpfEventId opf_find_valgrind_event(const OpfProfile *profile, const char *column);

gboolean opf_profile_is_simulated(const OpfProfile *profile);

/* The share of its base that an event has in the whole profile, or -1 if it has no base there. */
double opf_simulated_miss_rate(const OpfProfile *profile, const char *event);

static inline gboolean opf_run_is_simulated(const OpfRun *run)
{
  return *run->simulated_caches != '\0';
}

/* Reads caches as a person types them, such as "D1=64K LL=2M,16,64", and returns all three as a
 * run stores them: "I1=32768,8,64 D1=65536,8,64 LL=2097152,16,64". What `text` leaves out, or all
 * if it is NULL, has its default. Fails with OPF_ERROR_USAGE. The caller frees. */
char *opf_simulated_caches_parse(const char *text, GError **error);

#define OPF_SIMULATOR "valgrind"

/* Fails with OPF_ERROR_UNSUPPORTED, and says what to install, unless it is on the PATH. */
gboolean opf_simulator_check(GError **error);
