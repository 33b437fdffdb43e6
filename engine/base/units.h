/* Units of weight and time, and numbers as people type them. */
#pragma once

#include <glib.h>

#define OPF_NS_PER_US 1000
#define OPF_NS_PER_MS 1000000
#define OPF_NS_PER_SECOND ((guint64)1000000000)

/* The units that Opflame records in. Imported profiles bring others. */
#define OPF_UNIT_NANOSECONDS "nanoseconds"
#define OPF_UNIT_EVENTS "events"
#define OPF_UNIT_BYTES "bytes"

/* Nanoseconds in one `unit`, or 0 if it is no unit of time. */
double opf_unit_nanoseconds(const char *unit);

/* Reads valid UTF-8 as a person types a number: with a point or a comma, and perhaps in groups of
 * three digits. "1,000" is a thousand if the number `is_whole` or the locale groups with a comma.
 */
gboolean opf_parse_typed_number(const char *text, gboolean is_whole, double *value);
