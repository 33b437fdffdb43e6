#include "config.h"

#include "events/spec.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"

#define DIGITS "0123456789"

OpfEventSpec *opf_event_spec_new(const char *name, const OpfEventSpec *like)
{
  OpfEventSpec *spec = g_new0(OpfEventSpec, 1);
  if (like)
    *spec = *like;
  spec->name = g_strdup(name);
  spec->masks = g_ptr_array_new_with_free_func(g_free);
  spec->terms = g_ptr_array_new_with_free_func(g_free);
  spec->flags = g_string_new(like ? like->flags->str : "");
  return spec;
}

void opf_event_spec_free(OpfEventSpec *spec)
{
  g_free(spec->name);
  g_ptr_array_unref(spec->masks);
  g_ptr_array_unref(spec->terms);
  g_string_free(spec->flags, TRUE);
  g_free(spec);
}

gboolean opf_event_spec_number(const char *text, guint64 *value)
{
  gboolean hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
  return g_ascii_string_to_unsigned(text + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10, 0,
                                    G_MAXUINT64, value, NULL);
}

static gboolean is_made_of(const char *text, const char *characters)
{
  return *text && !text[strspn(text, characters)];
}

static gboolean add_modifiers(OpfEventSpec *spec, const char *letters, GError **error)
{
  if (*letters == ':')
    letters++;
  if (*letters && !is_made_of(letters, OPF_EVENT_MODIFIERS))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("“%s” is no modifier. There are u, k, h, p, P, D, G and H"), letters);

  for (const char *letter = letters; *letter; letter++) {
    if (*letter == 'u')
      spec->levels |= OPF_LEVEL_USER;
    else if (*letter == 'k')
      spec->levels |= OPF_LEVEL_KERNEL;
    else if (*letter == 'h')
      spec->levels |= OPF_LEVEL_HYPERVISOR;
    else if (*letter == 'P')
      spec->precision = OPF_BEST_PRECISION;
    else if (*letter == 'p' && ++spec->precision > OPF_MAX_PRECISION)
      return opf_fail(error, OPF_ERROR_USAGE, _("The highest precision is ppp"));
    else if (*letter != 'p' && !strchr(spec->flags->str, *letter))
      g_string_append_c(spec->flags, *letter);
  }
  return TRUE;
}

static gboolean set_pace(OpfEventSpec *spec, const char *text, gboolean is_rate, GError **error)
{
  guint64 value;
  if (spec->period || spec->frequency)
    return opf_fail(error, OPF_ERROR_USAGE, _("An event takes only one period or rate"));
  /* The kernel refuses a period with its top bit set. */
  if (!opf_event_spec_number(text, &value) || value == 0 || value > G_MAXINT64)
    return opf_fail(error, OPF_ERROR_USAGE,
                    is_rate ? _("The rate must be a whole number above zero, not “%s”")
                            : _("The period must be a whole number above zero, not “%s”"),
                    text);
  *(is_rate ? &spec->frequency : &spec->period) = value;
  return TRUE;
}

/* Numbers become hexadecimal, which no use takes for a period. Zero is the usual mask. */
static void add_mask(OpfEventSpec *spec, const char *text)
{
  guint64 value;
  if (!opf_event_spec_number(text, &value)) {
    if (*text)
      g_ptr_array_add(spec->masks, g_strdup(text));
  } else if (value != 0) {
    g_ptr_array_add(spec->masks, g_strdup_printf("0x%" G_GINT64_MODIFIER "x", value));
  }
}

/* OProfile's last two fields. Both on is its default, and so demands nothing. */
static gboolean add_switches(OpfEventSpec *spec, char **fields, GError **error)
{
  guint n_fields = g_strv_length(fields);
  for (guint i = 0; i < n_fields; i++)
    if (i >= 2 || !is_made_of(fields[i], "01") || fields[i][1])
      return opf_fail(error, OPF_ERROR_USAGE,
                      _("After the unit mask come two switches, kernel and user, each 0 or 1"));

  gboolean kernel = n_fields < 1 || *fields[0] == '1';
  gboolean user = n_fields < 2 || *fields[1] == '1';
  if (!kernel && !user)
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("With kernel and user both switched off, there is nothing to measure"));
  if (kernel != user)
    spec->levels |= kernel ? OPF_LEVEL_KERNEL : OPF_LEVEL_USER;
  return TRUE;
}

/* What follows the name after colons: [PERIOD] [MASK...] [KERNEL [USER]] [MODIFIERS]. */
static gboolean add_fields(OpfEventSpec *spec, char **fields, OpfEventUse use, GError **error)
{
  guint n_fields = g_strv_length(fields);
  while (n_fields > 0 && is_made_of(fields[n_fields - 1], OPF_EVENT_MODIFIERS)) {
    g_autofree char *letters = g_steal_pointer(&fields[--n_fields]);
    if (!add_modifiers(spec, letters, error))
      return FALSE;
  }
  if (*fields && use == OPF_EVENTS_SAMPLED && is_made_of(*fields, DIGITS) &&
      !set_pace(spec, *fields++, FALSE, error))
    return FALSE;
  if (*fields)
    add_mask(spec, *fields++);
  while (*fields && !is_made_of(*fields, DIGITS))
    add_mask(spec, *fields++);
  return add_switches(spec, fields, error);
}

static gboolean add_terms(OpfEventSpec *spec, const char *text, GError **error)
{
  g_auto(GStrv) terms = g_strsplit(text, ",", 0);
  for (char **term = terms; *term; term++) {
    gboolean is_rate = g_str_has_prefix(g_strstrip(*term), "freq=");
    if (is_rate || g_str_has_prefix(*term, "period=")) {
      if (!set_pace(spec, strchr(*term, '=') + 1, is_rate, error))
        return FALSE;
    } else if (**term) {
      g_ptr_array_add(spec->terms, g_strdup(*term));
    }
  }
  return TRUE;
}

/* NAME[:FIELD...][/TERMS/[MODIFIERS]] */
static OpfEventSpec *parse_event(const char *text, OpfEventUse use, GError **error)
{
  g_auto(GStrv) parts = g_strsplit(text, "/", 3);
  guint n_parts = g_strv_length(parts);
  if (n_parts == 0 || !*parts[0] || *parts[0] == ':') {
    opf_fail(error, OPF_ERROR_USAGE, _("An event's name is missing"));
    return NULL;
  }
  if (n_parts == 2) {
    opf_fail(error, OPF_ERROR_USAGE, _("The closing slash is missing"));
    return NULL;
  }

  /* libpfm4 writes a processor model before the name, as in "skl::L2_RQSTS". */
  char *colon = strchr(parts[0], ':');
  if (colon && colon[1] == ':' && g_ascii_isalpha(colon[2]))
    colon = strchr(colon + 2, ':');
  g_auto(GStrv) fields = g_strsplit(colon ? colon + 1 : "", ":", 0);
  if (colon)
    *colon = 0;
  g_strchomp(parts[0]);
  for (char **field = fields; *field; field++)
    g_strstrip(*field);

  g_autoptr(OpfEventSpec) spec = opf_event_spec_new(parts[0], NULL);
  if (!add_fields(spec, fields, use, error))
    return NULL;
  if (n_parts == 3 && !(add_terms(spec, parts[1], error) && add_modifiers(spec, parts[2], error)))
    return NULL;
  return g_steal_pointer(&spec);
}

/* Takes the text up to the next comma or brace that is not between slashes. */
static char *take_item(const char **cursor)
{
  const char *start = *cursor;
  for (gboolean in_terms = FALSE; **cursor && (in_terms || !strchr(",{}", **cursor)); ++*cursor)
    in_terms ^= **cursor == '/';
  return g_strstrip(g_strndup(start, *cursor - start));
}

static gboolean take_event(GPtrArray *specs, const char **cursor, OpfEventUse use, GError **error)
{
  g_autofree char *text = take_item(cursor);
  if (strlen(text) > OPF_MAX_EVENT_SPEC_BYTES)
    return opf_fail(error, OPF_ERROR_LIMIT, _("An event's specification is longer than %zu bytes"),
                    OPF_MAX_EVENT_SPEC_BYTES);
  if (specs->len >= OPF_MAX_EVENTS)
    return opf_fail(error, OPF_ERROR_LIMIT, _("There are more than %u events"), OPF_MAX_EVENTS);

  OpfEventSpec *spec = parse_event(text, use, error);
  if (spec)
    g_ptr_array_add(specs, spec);
  else if (*text)
    g_prefix_error(error, _("%s: "), text);
  return spec != NULL;
}

/* {EVENT,EVENT...}[:MODIFIERS] */
static gboolean take_group(GPtrArray *specs, const char **cursor, OpfEventUse use, GError **error)
{
  guint first = specs->len;
  do {
    ++*cursor;
    if (**cursor != '{' && !take_event(specs, cursor, use, error))
      return FALSE;
  } while (**cursor == ',');
  if (**cursor != '}')
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("A group of events must end with “}”, and cannot hold another group"));

  ++*cursor;
  g_autofree char *modifiers = take_item(cursor);
  for (guint i = first; i < specs->len; i++) {
    OpfEventSpec *spec = specs->pdata[i];
    spec->group = first + 1;
    if (!add_modifiers(spec, modifiers, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean parse_list(GPtrArray *specs, const char *text, OpfEventUse use, GError **error)
{
  if (!g_utf8_validate(text, -1, NULL))
    return opf_fail(error, OPF_ERROR_USAGE, _("An event's specification is not valid UTF-8"));

  for (const char *cursor = text;; cursor++) {
    cursor += strspn(cursor, " \t");
    if (!(*cursor == '{' ? take_group : take_event)(specs, &cursor, use, error))
      return FALSE;
    if (!*cursor)
      return TRUE;
    if (*cursor != ',')
      return opf_fail(error, OPF_ERROR_USAGE, _("“%s” has a brace in the wrong place"), text);
  }
}

GPtrArray *opf_event_specs_parse(const char *const *texts, OpfEventUse use, GError **error)
{
  g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func((GDestroyNotify)opf_event_spec_free);
  for (; texts && *texts; texts++)
    if (!parse_list(specs, *texts, use, error))
      return NULL;
  return g_steal_pointer(&specs);
}

static void append_modifiers(GString *text, const OpfEventSpec *spec)
{
  gsize start = text->len;
  g_string_append(text, spec->levels & OPF_LEVEL_USER ? "u" : "");
  g_string_append(text, spec->levels & OPF_LEVEL_KERNEL ? "k" : "");
  g_string_append(text, spec->levels & OPF_LEVEL_HYPERVISOR ? "h" : "");
  if (spec->precision == OPF_BEST_PRECISION)
    g_string_append_c(text, 'P');
  else
    g_string_append_len(text, "ppp", spec->precision);
  g_string_append(text, spec->flags->str);
  if (text->len > start && text->str[start - 1] != '/')
    g_string_insert_c(text, start, ':');
}

static void append_event(GString *text, const OpfEventSpec *spec, gboolean with_pace)
{
  g_string_append(text, spec->name);
  for (guint i = 0; i < spec->masks->len; i++)
    g_string_append_printf(text, ":%s", (char *)spec->masks->pdata[i]);

  g_autoptr(GString) terms = g_string_new(NULL);
  for (guint i = 0; i < spec->terms->len; i++)
    g_string_append_printf(terms, ",%s", (char *)spec->terms->pdata[i]);
  if (with_pace && spec->period)
    g_string_append_printf(terms, ",period=%" G_GUINT64_FORMAT, spec->period);
  else if (with_pace && spec->frequency)
    g_string_append_printf(terms, ",freq=%" G_GUINT64_FORMAT, spec->frequency);
  if (terms->len > 0)
    g_string_append_printf(text, "/%s/", terms->str + 1);
  append_modifiers(text, spec);
}

char *opf_event_spec_name(const OpfEventSpec *spec)
{
  GString *text = g_string_new(NULL);
  append_event(text, spec, FALSE);
  return g_string_free(text, FALSE);
}

static guint group_at(const GPtrArray *specs, guint index)
{
  return index < specs->len ? ((const OpfEventSpec *)specs->pdata[index])->group : 0;
}

GStrv opf_event_specs_format(const GPtrArray *specs)
{
  g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
  for (guint i = 0; i < specs->len;) {
    guint group = group_at(specs, i);
    g_autoptr(GString) text = g_string_new(group ? "{" : "");
    append_event(text, specs->pdata[i++], TRUE);
    while (group && group_at(specs, i) == group)
      append_event(g_string_append_c(text, ','), specs->pdata[i++], TRUE);
    g_strv_builder_add(texts, g_string_append(text, group ? "}" : "")->str);
  }
  return g_strv_builder_end(texts);
}
