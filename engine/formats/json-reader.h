/* Reads JSON as it goes. JSON-GLib would hold a node for each frame of each sample, recurse on
 * nesting, and keep nothing of a file that is cut.
 *
 * A reader is a plain value: copy it to come back to a place. After anything unexpected `failed`
 * stays set, `at` stays there, and all calls return nothing. */
#pragma once

#include <glib.h>

typedef struct {
  const guint8 *at, *end;
  gboolean failed;
  gboolean has_item; /* in the innermost array or object, so that a comma must come next */
} OpfJsonReader;

/* Steps into an array for '[', or an object for '{'. */
void opf_json_enter(OpfJsonReader *json, char bracket);

/* Moves to the next element or member, whose value must then be read or skipped. After the last,
 * steps out and returns FALSE. */
gboolean opf_json_next_element(OpfJsonReader *json);
gboolean opf_json_next_member(OpfJsonReader *json, GString *key);

/* Whether the next value starts with this bracket or quote. If not, steps over it. */
gboolean opf_json_expect(OpfJsonReader *json, char start);

/* Both step over a value of another type, so that it costs nothing else. A string is then "" and
 * FALSE, or TRUE for null. A number is then NAN. */
gboolean opf_json_read_string(OpfJsonReader *json, GString *text);
double opf_json_read_number(OpfJsonReader *json);

/* Steps over a value of any depth, checking no more than it takes to find its end. */
void opf_json_skip(OpfJsonReader *json);

/* Steps into an object, and on to the value of one of its members, which may come in any order. */
gboolean opf_json_find_member(OpfJsonReader *json, const char *name);
