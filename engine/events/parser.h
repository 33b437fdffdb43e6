/* Turns event specifications, in perf's syntax or OProfile's, into what the kernel needs.
 * docs/events.md has the syntax. Any thread may call these. */
#pragma once

#include "access/access.h"
#include "events/encoding.h"
#include "events/spec.h"

typedef enum {
  OPF_PARSED_NAMES_LEVELS = 1 << 0, /* the exclude bits were asked for, and must stay as they are */
  OPF_PARSED_HARDWARE = 1 << 1,     /* it takes one of the processor's counters */
  OPF_PARSED_IN_KERNEL = 1 << 2,    /* with exclude_kernel it opens, and never happens */
  OPF_PARSED_WHOLE_SYSTEM = 1 << 3, /* it counts a part of the machine, and opens with no pid */
} OpfParsedFlags;

typedef struct {
  char *name;       /* as perf gives it, such as "cycles:u"; unique in its array */
  const char *unit; /* static: see base/units.h. It may start with a factor: "0.5 Joules" */
  guint64 period;   /* at most one of these two is set, and only if the specification names it */
  guint64 frequency;
  guint64 default_period; /* if not 0, better than the default rate: 1 for a tracepoint */
  guint32 flags;          /* OpfParsedFlags */
  guint32 leader;         /* the index of its group's first event; its own if it is in no group */
  OpfEncoding *encodings; /* several on a hybrid processor; their counts add up */
  guint n_encodings;
  const char *absence; /* a static message on why this machine cannot open it, or NULL */
} OpfParsedEvent;

/* Returns an array of OpfParsedEvent pointers, which owns them. Each of `specifications` may hold
 * several, with commas. Being parsed does not mean that an event opens. The errors:
 *   OPF_ERROR_USAGE        bad syntax, a bad mask, a zero period
 *   OPF_ERROR_NOT_FOUND    an unknown name; the message has the nearest ones
 *   OPF_ERROR_PERMISSION   a tracepoint that `access` cannot look up: get privilege and try again
 *   OPF_ERROR_UNSUPPORTED  the kernel describes it in a way that cannot be used */
GPtrArray *opf_events_parse(const char *const *specifications, OpfEventUse use, OpfAccess *access,
                            GError **error);

/* The specifications that are counted when the user names none. */
const char *const *opf_events_default_counters(void);

/* The fewer ones that are counted beside the samples of a command. */
const char *const *opf_events_basic_counters(void);
