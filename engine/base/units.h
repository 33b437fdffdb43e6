/* Numbers for people: three significant digits, a unit, the user's locale. The caller frees. */
#pragma once

#include <glib.h>

#define OPF_NS_PER_US 1000
#define OPF_NS_PER_MS 1000000
#define OPF_NS_PER_SECOND ((guint64)1000000000)

/* The units that Opflame records in. Imported profiles bring others. */
#define OPF_UNIT_NANOSECONDS "nanoseconds"
#define OPF_UNIT_EVENTS "events"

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

/* Nanoseconds in one `unit`, or 0 if it is no unit of time. */
double opf_unit_nanoseconds(const char *unit);

/* A weight in its event's unit: a duration, a size, or a count such as "3.20 M events". */
char *opf_format_weight(double weight, const char *unit);

/* Reads valid UTF-8 as a person types a number: with a point or a comma, and perhaps in groups of
 * three digits. "1,000" is a thousand if the number `is_whole` or the locale groups with a comma.
 */
gboolean opf_parse_typed_number(const char *text, gboolean is_whole, double *value);
