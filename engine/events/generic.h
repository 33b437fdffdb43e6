/* The events that Linux names alike on every processor. Any thread may call these. */
#pragma once

#include <glib.h>

typedef struct {
  const char *name;
  const char *alias; /* perf's other name for it, or NULL */
  guint32 type;      /* as in perf_event_attr */
  guint64 config;
  const char *explanation; /* translated */
} OpfGenericEvent;

/* One of OProfile's usual names, which belong to certain processors there. */
typedef struct {
  const char *name;
  const char *generic;
  const char *mask; /* the one that OProfile's users write with it, or NULL for 0 */
} OpfOprofileAlias;

/* Both arrays are static, and end with a NULL name. */
const OpfGenericEvent *opf_generic_events(void);
const OpfOprofileAlias *opf_oprofile_aliases(void);

/* Finds an event by any of its names, in any letter case, or returns NULL. `mask` is NULL or as in
 * OpfEventSpec. `spelling`, unless NULL, gets the name in its proper case. */
const OpfGenericEvent *opf_generic_find(const char *name, const char *mask, const char **spelling);

/* The event that a name in a profile, such as "cpu-cycles:u", stands for, or NULL. */
const OpfGenericEvent *opf_generic_for_recorded(const char *name);
