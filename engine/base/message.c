#include "config.h"

#include "base/message.h"

#include <glib/gi18n.h>
#include <string.h>

/* Parsing takes much memory for each byte, and no real message is nearly as long. */
#define LONGEST_MESSAGE 65536

static gboolean is_message(GVariant *value)
{
  return g_variant_is_of_type(value, G_VARIANT_TYPE_TUPLE) &&
         g_str_has_prefix(g_variant_get_type_string(value), "(s");
}

static GVariant *text_new(const char *text)
{
  return g_variant_ref_sink(g_variant_new_take_string(g_utf8_make_valid(text, -1)));
}

/* GLib's parser takes it on trust that the text and its escapes are Unicode. */
static gboolean is_unicode(const char *text)
{
  for (const char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
    if (at[1] != 'u' && at[1] != 'U')
      continue;
    g_autofree char *digits = g_strndup(at + 2, at[1] == 'u' ? 4 : 8);
    if (!g_unichar_validate((gunichar)g_ascii_strtoull(digits, NULL, 16)))
      return FALSE;
  }
  return g_utf8_validate(text, -1, NULL);
}

/* A tuple, or else the text itself. */
static GVariant *parse(const char *message)
{
  gboolean can_parse =
      g_str_has_prefix(message, "('") && strlen(message) < LONGEST_MESSAGE && is_unicode(message);
  g_autoptr(GVariant) parsed = can_parse ? g_variant_parse(NULL, message, NULL, NULL, NULL) : NULL;
  return parsed && is_message(parsed) ? g_steal_pointer(&parsed) : text_new(message);
}

static GVariant *take_argument(const char *conversion, va_list *arguments)
{
  gint64 number;

  if (g_str_equal(conversion, "%s"))
    return text_new(va_arg(*arguments, const char *));
  if (g_str_equal(conversion, "{%s}"))
    return parse(va_arg(*arguments, const char *));
  if (g_str_equal(conversion, "%d"))
    number = va_arg(*arguments, int);
  else if (g_str_equal(conversion, "%u"))
    number = va_arg(*arguments, guint);
  else if (g_str_equal(conversion, "%lu"))
    number = (gint64)va_arg(*arguments, gulong);
  else if (g_str_equal(conversion, "%zu"))
    number = (gint64)va_arg(*arguments, gsize);
  else
    g_error("A message cannot take %s", conversion);
  return g_variant_ref_sink(g_variant_new_int64(number));
}

char *opf_message_new_valist(const char *format, va_list arguments)
{
  g_auto(GStrv) words = g_strsplit(format, " ", -1);
  GVariantBuilder tuple = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_TUPLE);
  va_list rest;

  g_variant_builder_add(&tuple, "s", words[0]);
  va_copy(rest, arguments);
  for (guint i = 1; words[i]; i++) {
    g_autoptr(GVariant) argument = take_argument(words[i], &rest);
    g_variant_builder_add_value(&tuple, argument);
  }
  va_end(rest);
  g_autoptr(GVariant) message = g_variant_ref_sink(g_variant_builder_end(&tuple));
  return g_variant_print(message, TRUE);
}

char *opf_message_new(const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  char *message = opf_message_new_valist(format, arguments);
  va_end(arguments);
  return message;
}

static const OpfWording *find_wording(const char *code, const OpfWording *const *tables)
{
  for (; *tables; tables++)
    for (const OpfWording *wording = *tables; wording->code; wording++)
      if (g_str_equal(wording->code, code))
        return wording;
  return NULL;
}

static gint64 first_number(GVariant *message)
{
  for (gsize i = 1; i < g_variant_n_children(message); i++) {
    g_autoptr(GVariant) argument = g_variant_get_child_value(message, i);
    if (g_variant_is_of_type(argument, G_VARIANT_TYPE_INT64))
      return g_variant_get_int64(argument);
  }
  return 0;
}

/* Like printf, but any argument fits any conversion, as the arguments come from a file. */
static char *fill(const char *format, const GPtrArray *arguments)
{
  GString *text = g_string_new(NULL);
  guint next = 0;

  for (const char *at = format; *at; at++) {
    if (*at != '%' || *++at == '%') {
      g_string_append_c(text, *at);
      continue;
    }
    guint index = g_ascii_isdigit(at[0]) && at[1] == '$' ? (guint)(at[0] - '1') : next++;
    g_string_append(text, index < arguments->len ? arguments->pdata[index] : "?");
    at += strspn(at, "0123456789$lz");
    if (!*at)
      break;
  }
  return g_string_free(text, FALSE);
}

/* g_strerror() would keep to the language of its first call. */
static char *word_errno(gint64 number)
{
  char buffer[256];
  const char *text = strerror_r((int)number, buffer, sizeof buffer);
  return g_locale_to_utf8(text, -1, NULL, NULL, NULL) ?: g_utf8_make_valid(text, -1);
}

static char *word_unknown(const char *code, const GPtrArray *arguments)
{
  g_autoptr(GString) all = g_string_new(code);

  for (guint i = 0; i < arguments->len; i++)
    g_string_append_printf(all, "%s%s", i == 0 ? ": " : ", ", (char *)arguments->pdata[i]);
  return g_strdup_printf(_("A newer version of Opflame reports “%s”."), all->str);
}

/* GVariant's parser limits the depth of this recursion. */
static char *word(GVariant *value, const OpfWording *const *tables)
{
  if (g_variant_is_of_type(value, G_VARIANT_TYPE_STRING))
    return g_variant_dup_string(value, NULL);
  if (!is_message(value))
    return g_variant_print(value, FALSE);

  g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
  for (gsize i = 0; i < g_variant_n_children(value); i++) {
    g_autoptr(GVariant) child = g_variant_get_child_value(value, i);
    g_ptr_array_add(arguments, word(child, tables));
  }
  g_autofree char *code = g_ptr_array_steal_index(arguments, 0);
  if (g_str_equal(code, "errno"))
    return word_errno(first_number(value));

  const OpfWording *wording = find_wording(code, tables);
  if (!wording)
    return word_unknown(code, arguments);
  return fill(wording->plural ? ngettext(wording->text, wording->plural, first_number(value))
                              : _(wording->text),
              arguments);
}

char *opf_message_word(const char *message, const OpfWording *const *tables)
{
  g_autoptr(GVariant) value = parse(message);
  return word(value, tables);
}
