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

/* Steps over the value if it is null. */
gboolean opf_json_accept_null(OpfJsonReader *json);

/* null reads as "". It is no number, as JavaScript writes it for one that went wrong. */
void opf_json_read_string(OpfJsonReader *json, GString *text);
double opf_json_read_number(OpfJsonReader *json);

/* Steps over a value of any depth, checking no more than it takes to find its end. */
void opf_json_skip(OpfJsonReader *json);
