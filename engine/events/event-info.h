/* What there is to say about one event on this machine. Any thread may call these. */
#pragma once

#include "events/generic.h"
#include "events/native.h"
#include "events/parser.h"

/* In the order in which they are listed. */
typedef enum {
  OPF_KIND_SOFTWARE,
  OPF_KIND_HARDWARE,
  OPF_KIND_CACHE,
  OPF_KIND_PROCESSOR,
  OPF_KIND_PMU,
  OPF_KIND_TRACEPOINT,
} OpfEventKind;

typedef enum {
  OPF_UNTRIED,
  OPF_AVAILABLE,
  OPF_NEEDS_PRIVILEGE,
  OPF_UNAVAILABLE,
} OpfAvailability;

/* It owns its strings and arrays. */
typedef struct {
  char *name;
  GStrv aliases;
  char *description;
  OpfEventKind kind;
  gboolean is_form; /* the name shows how such events are written, as "rCODE" does */
  GArray *masks;    /* OpfUnitMask; NULL unless it is one of the processor's own events */

  OpfAvailability availability;
  char *reason;         /* a clause; "" if it is available */
  char *missing_cpus;   /* where an available event is not to be had, as in "8-11"; or "" */
  gboolean is_mistaken; /* the specification is at fault, and `reason` is the parser's message */
  gboolean count_only;  /* it opens for counting and not for sampling */
  guint precision;      /* the highest that it can be sampled with */
} OpfEventInfo;

/* Takes its description, aliases and masks from the name. It is untried until it is probed. */
OpfEventInfo *opf_event_info_new(const char *name, OpfEventKind kind);
void opf_event_info_free(OpfEventInfo *info);

/* Fills in the availability by opening `event`. If that is NULL, `error` says why. */
void opf_event_info_probe(OpfEventInfo *info, const OpfParsedEvent *event, const GError *error,
                          OpfEventUse use, OpfAccess *access);

/* A sentence on what stands in the way of using the event, or "". The caller frees. */
char *opf_event_info_status(const OpfEventInfo *info);

OpfEventKind opf_event_kind_of_generic(const OpfGenericEvent *event);

/* The name for scripts, such as "software", and the translated heading. */
const char *opf_event_kind_key(OpfEventKind kind);
const char *opf_event_kind_title(OpfEventKind kind);

/* The verdict on a choice of events, before anything is recorded. */
typedef struct {
  GPtrArray *events; /* OpfEventInfo, one for each specification, as it is written */
  gboolean fit_together;
} OpfEventReview;

/* Fails only for bad syntax, as opf_event_specs_parse() does. */
OpfEventReview *opf_events_review(const char *const *specifications, OpfEventUse use,
                                  OpfAccess *access, GError **error);
void opf_event_review_free(OpfEventReview *review);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfEventInfo, opf_event_info_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfEventReview, opf_event_review_free)
