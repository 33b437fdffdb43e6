/* The syntax of event specifications. Nothing here looks at the machine. */
#pragma once

#include <glib.h>

/* It decides what OProfile's second field is: the period when sampling, else the mask. */
typedef enum {
  OPF_EVENTS_SAMPLED,
  OPF_EVENTS_COUNTED,
} OpfEventUse;

/* Where an event is measured. With none of them set, wherever that is allowed. */
typedef enum {
  OPF_LEVEL_USER = 1 << 0,
  OPF_LEVEL_KERNEL = 1 << 1,
  OPF_LEVEL_HYPERVISOR = 1 << 2,
} OpfLevels;

/* The letters that may end a specification. */
#define OPF_EVENT_MODIFIERS "ukhpPDGH"

#define OPF_MAX_PRECISION 3
/* As precise as the processor can be: perf's modifier P. */
#define OPF_BEST_PRECISION (OPF_MAX_PRECISION + 1)

/* One event as it was written. The struct owns its strings and arrays. */
typedef struct {
  char *name;       /* of the event, of a tracepoint's system, or of the PMU in "cpu/event=1/" */
  GPtrArray *masks; /* the fields after colons: mask names or numbers, or a tracepoint's name */
  GPtrArray *terms; /* what stands between slashes, but for the period and the rate */
  guint64 period;
  guint64 frequency;
  guint levels;    /* OpfLevels */
  guint precision; /* 0 to OPF_BEST_PRECISION */
  GString *flags;  /* perf's other modifiers: D, G and H */
  guint group;     /* the same within one pair of braces, and 0 outside */
} OpfEventSpec;

/* Returns an array that owns its OpfEventSpec pointers, or NULL with OPF_ERROR_USAGE or
 * OPF_ERROR_LIMIT. `texts` may be NULL. */
GPtrArray *opf_event_specs_parse(const char *const *texts, OpfEventUse use, GError **error);

/* The reverse: one string for each event or group, which means the same for either use. */
GStrv opf_event_specs_format(const GPtrArray *specs);

/* The event with its masks, terms and modifiers, and without its period or rate. */
char *opf_event_spec_name(const OpfEventSpec *spec);

/* An event without masks or terms, and otherwise as `like`, which may be NULL. */
OpfEventSpec *opf_event_spec_new(const char *name, const OpfEventSpec *like);
void opf_event_spec_free(OpfEventSpec *spec);

/* Reads a whole decimal or 0x number. */
gboolean opf_event_spec_number(const char *text, guint64 *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfEventSpec, opf_event_spec_free)
