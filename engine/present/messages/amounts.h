/* Numbers for people: three significant digits, a unit, the user's locale. The caller frees. */
#pragma once

#include "base/units.h"
#include "query/filter/filter.h"

/* "1.94 s", "310 ms". */
char *opf_format_duration(double nanoseconds);

/* The local date and time, from microseconds since 1970. NULL for 0 and beyond the calendar. */
char *opf_format_date(guint64 microseconds);

/* "812", "3.20 M". */
char *opf_format_count(double count);

/* The number to give ngettext() for a count that opf_format_count() wrote. */
gulong opf_count_plural(double count);

/* "97.1%"; a share too small to show is "<0.1%". A `whole` of zero gives "0%". */
char *opf_format_share(double part, double whole);

/* The columns that the widest share takes in a terminal. */
gsize opf_share_width(void);

/* A weight in its event's unit: a duration, a size, or a count such as "3.20 M events". */
char *opf_format_weight(double weight, const char *unit);

/* The unit that people see for an event: what it counts, such as "misses", if its name tells. */
const char *opf_shown_unit(const char *event, const char *unit);

/* A weight of the filter's event, in that unit: "3.20 M misses". */
char *opf_format_cost(const OpfFilter *filter, double weight);
