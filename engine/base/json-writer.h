/* Writes JSON as it goes. JSON-GLib would hold a node for each number of a large export. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Start with {.stream = ...}. A newline follows the outermost value. */
typedef struct {
  FILE *stream;
  guint depth;
  gboolean needs_comma;
} OpfJsonWriter;

/* In each call `key` names the member, and is NULL in an array or for the outermost value. */
void opf_json_begin_object(OpfJsonWriter *json, const char *key);
void opf_json_end_object(OpfJsonWriter *json);
void opf_json_begin_array(OpfJsonWriter *json, const char *key);
void opf_json_end_array(OpfJsonWriter *json);

/* Invalid UTF-8 is replaced. NULL writes null. */
void opf_json_string(OpfJsonWriter *json, const char *key, const char *value);
void opf_json_number(OpfJsonWriter *json, const char *key, double value);
void opf_json_boolean(OpfJsonWriter *json, const char *key, gboolean value);
