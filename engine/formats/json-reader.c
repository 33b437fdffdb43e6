#include "formats/json-reader.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"

#define REPLACEMENT_CHARACTER 0xfffd
#define ESCAPE_BYTES 6

static gboolean fail(OpfJsonReader *json)
{
  json->failed = TRUE;
  json->end = json->at;
  return FALSE;
}

/* The next byte that is no space, or 0 at the end. */
static char peek(OpfJsonReader *json)
{
  while (json->at < json->end && g_ascii_isspace(*json->at))
    json->at++;
  return json->at < json->end ? (char)*json->at : 0;
}

static gboolean accept(OpfJsonReader *json, const char *token)
{
  gsize length = strlen(token);

  if (peek(json) != *token || (gsize)(json->end - json->at) < length ||
      memcmp(json->at, token, length) != 0)
    return FALSE;
  json->at += length;
  return TRUE;
}

void opf_json_enter(OpfJsonReader *json, char bracket)
{
  if (!accept(json, (char[]){bracket, 0}))
    fail(json);
  json->has_item = FALSE;
}

static gboolean next_item(OpfJsonReader *json, const char *closing)
{
  gboolean needs_comma = json->has_item;

  json->has_item = TRUE;
  if (json->failed || accept(json, closing))
    return FALSE;
  return !needs_comma || accept(json, ",") || fail(json);
}

gboolean opf_json_next_element(OpfJsonReader *json)
{
  return next_item(json, "]");
}

/* The value of a "\uXXXX" at the reader's place, or -1. */
static gint32 peek_code_unit(const OpfJsonReader *json)
{
  gint32 unit = 0;

  if (json->end - json->at < ESCAPE_BYTES || memcmp(json->at, "\\u", 2) != 0)
    return -1;
  for (int i = 2; i < ESCAPE_BYTES; i++) {
    if (!g_ascii_isxdigit(json->at[i]))
      return -1;
    unit = unit << 4 | g_ascii_xdigit_value((char)json->at[i]);
  }
  return unit;
}

static gunichar read_escape(OpfJsonReader *json)
{
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  gint32 unit = peek_code_unit(json);

  if (unit < 0) {
    const char *letter = json->end - json->at > 1 ? strchr(letters, json->at[1]) : NULL;
    if (!letter || !*letter)
      return fail(json);
    json->at += 2;
    return (gunichar)meanings[letter - letters];
  }
  json->at += ESCAPE_BYTES;
  gint32 low = peek_code_unit(json);
  if ((unit & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
    json->at += ESCAPE_BYTES;
    return 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
  }
  return unit > 0 && g_unichar_validate(unit) ? (gunichar)unit : REPLACEMENT_CHARACTER;
}

/* `text` may be NULL. */
static void read_quoted(OpfJsonReader *json, GString *text)
{
  if (!accept(json, "\""))
    fail(json);
  while (json->at < json->end && *json->at != '"') {
    gboolean is_wanted = text && text->len <= OPF_MAX_NAME_BYTES;
    if (*json->at == '\\') {
      gunichar character = read_escape(json);
      if (is_wanted)
        g_string_append_unichar(text, character);
      continue;
    }
    if (is_wanted)
      g_string_append_c(text, (char)*json->at);
    json->at++;
  }
  if (!accept(json, "\""))
    fail(json);
}

gboolean opf_json_next_member(OpfJsonReader *json, GString *key)
{
  if (!next_item(json, "}"))
    return FALSE;
  read_quoted(json, g_string_truncate(key, 0));
  return accept(json, ":") || fail(json);
}

gboolean opf_json_expect(OpfJsonReader *json, char start)
{
  if (peek(json) == start)
    return TRUE;
  opf_json_skip(json);
  return FALSE;
}

gboolean opf_json_read_string(OpfJsonReader *json, GString *text)
{
  g_string_truncate(text, 0);
  if (accept(json, "null"))
    return TRUE;
  if (!opf_json_expect(json, '"'))
    return FALSE;
  read_quoted(json, text);
  return TRUE;
}

static gboolean is_in_word(guint8 byte)
{
  return g_ascii_isalnum(byte) || byte == '-' || byte == '+' || byte == '.';
}

double opf_json_read_number(OpfJsonReader *json)
{
  char word[2 * G_ASCII_DTOSTR_BUF_SIZE], *end;
  gsize length = 0;

  peek(json);
  while (length + 1 < sizeof word && json->at + length < json->end && is_in_word(json->at[length]))
    length++;
  memcpy(word, json->at, length);
  word[length] = 0;
  double value = g_ascii_strtod(word, &end);
  gboolean is_number = length > 0 && !*end && isfinite(value) && length + 1 < sizeof word;
  /* A number that the file ends in may have lost digits. */
  if (json->at + length == json->end)
    fail(json);
  else if (is_number)
    json->at += length;
  else
    opf_json_skip(json);
  return is_number && !json->failed ? value : NAN;
}

void opf_json_skip(OpfJsonReader *json)
{
  gsize depth = 0;

  do {
    char next = peek(json);
    if (next == '"') {
      read_quoted(json, NULL);
    } else if (is_in_word((guint8)next)) {
      while (json->at < json->end && is_in_word(*json->at))
        json->at++;
    } else if (next == '[' || next == '{') {
      depth++;
      json->at++;
    } else if (depth > 0 && (next == ']' || next == '}' || next == ',' || next == ':')) {
      depth -= next == ']' || next == '}';
      json->at++;
    } else {
      fail(json);
    }
  } while (depth > 0 && !json->failed);
}

gboolean opf_json_find_member(OpfJsonReader *json, const char *name)
{
  g_autoptr(GString) key = g_string_new(NULL);

  for (opf_json_enter(json, '{'); opf_json_next_member(json, key); opf_json_skip(json))
    if (g_str_equal(key->str, name))
      return TRUE;
  return FALSE;
}
