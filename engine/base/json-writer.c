#include "base/json-writer.h"

#include "base/text.h"

static void write_quoted(FILE *stream, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid(text, -1);

  fputc('"', stream);
  for (const char *at = valid, *next; *at; at = next) {
    gunichar c = g_utf8_get_char(at);
    next = g_utf8_next_char(at);
    if (c == '"' || c == '\\')
      fprintf(stream, "\\%c", (int)c);
    else if (opf_text_is_unsafe(c))
      fprintf(stream, "\\u%04x", c);
    else
      fwrite(at, 1, (gsize)(next - at), stream);
  }
  fputc('"', stream);
}

static void begin_value(OpfJsonWriter *json, const char *key)
{
  if (json->needs_comma)
    fputs(", ", json->stream);
  json->needs_comma = TRUE;
  if (key) {
    write_quoted(json->stream, key);
    fputs(": ", json->stream);
  }
}

static void open_bracket(OpfJsonWriter *json, const char *key, char bracket)
{
  begin_value(json, key);
  fputc(bracket, json->stream);
  json->needs_comma = FALSE;
  json->depth++;
}

static void close_bracket(OpfJsonWriter *json, char bracket)
{
  fputc(bracket, json->stream);
  json->needs_comma = --json->depth > 0;
  if (json->depth == 0)
    fputc('\n', json->stream);
}

void opf_json_begin_object(OpfJsonWriter *json, const char *key)
{
  open_bracket(json, key, '{');
}

void opf_json_end_object(OpfJsonWriter *json)
{
  close_bracket(json, '}');
}

void opf_json_begin_array(OpfJsonWriter *json, const char *key)
{
  open_bracket(json, key, '[');
}

void opf_json_end_array(OpfJsonWriter *json)
{
  close_bracket(json, ']');
}

void opf_json_string(OpfJsonWriter *json, const char *key, const char *value)
{
  begin_value(json, key);
  if (value)
    write_quoted(json->stream, value);
  else
    fputs("null", json->stream);
}

void opf_json_number(OpfJsonWriter *json, const char *key, double value)
{
  g_autoptr(GString) digits = g_string_new(NULL);
  opf_text_append_number(digits, value);
  begin_value(json, key);
  fputs(digits->str, json->stream);
}

void opf_json_boolean(OpfJsonWriter *json, const char *key, gboolean value)
{
  begin_value(json, key);
  fputs(value ? "true" : "false", json->stream);
}
