#include "symbols/names/short-name.h"

#include <string.h>

typedef enum {
  PART_WORD, /* operators included */
  PART_SPACE,
  PART_SCOPE,
  PART_TEMPLATE,
  PART_ARGUMENTS,
  PART_PARENTHESES, /* any others, such as "(anonymous namespace)" */
  PART_CLOSURE,     /* in braces */
  PART_TAG,         /* in square brackets */
} PartKind;

typedef struct {
  PartKind kind;
  const char *start, *end;
} Part;

static gboolean is_letter(char c)
{
  return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

static gboolean begins_operator(const char *name, const char *at)
{
  return *at == 'o' && strncmp(at, "operator", 8) == 0 && !is_letter(at[8]) &&
         (at == name || !is_letter(at[-1]));
}

/* The end of an operator's sign, which may look like a bracket. */
static const char *skip_operator_sign(const char *at)
{
  static const char *const signs[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
                                      ">>", "<=", ">=",  "->",  "<",   ">"};
  at += strlen("operator");
  for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
    if (strncmp(at, signs[i], strlen(signs[i])) == 0)
      return at + strlen(signs[i]);
  return at;
}

/* The end of the bracketed group that opens at `at`, or NULL. Angle brackets count only outside
 * other brackets, and not where demanglers write comparisons: after a closing parenthesis. */
static const char *skip_group(const char *name, const char *at)
{
  const char *start = at;
  gsize angles = 0, others = 0;

  do {
    if (!*at)
      return NULL;
    if (begins_operator(name, at)) {
      at = skip_operator_sign(at);
      continue;
    }
    if (strchr("([{", *at)) {
      others++;
    } else if (strchr(")]}", *at)) {
      if (others-- == 0)
        return NULL;
    } else if (others == 0 && *at == '<' && at > start && at[-1] == ')') {
      at += at[1] == '<';
    } else if (others == 0 && *at == '<') {
      angles++;
    } else if (others == 0 && *at == '>' && at[-1] != '-' && at[1] != '=') {
      angles--;
    }
    at++;
  } while (angles + others > 0);
  return at;
}

/* "operator new[]" and a conversion's type, spaces and all, reach up to the arguments. */
static const char *skip_operator(const char *name, const char *at)
{
  at = skip_operator_sign(at);
  if (at[0] == ' ' && at[1] == '<')
    return at + 1;
  if (at[-1] != 'r' || (*at != ' ' && *at != '"'))
    return at;
  while (at && *at && (*at != '(' || at[-1] == ' '))
    at = *at == '<' || *at == '(' ? skip_group(name, at) : at + 1;
  return at;
}

static Part read_part(const char *name, const char *at)
{
  switch (*at) {
  case ' ':
    return (Part){PART_SPACE, at, at + 1};
  case ':':
    return (Part){PART_SCOPE, at, at[1] == ':' ? at + 2 : NULL};
  case '<':
    return (Part){PART_TEMPLATE, at, skip_group(name, at)};
  case '{':
    return (Part){PART_CLOSURE, at, skip_group(name, at)};
  case '[':
    return (Part){PART_TAG, at, skip_group(name, at)};
  case '(':
    return (Part){at == name || strchr(" :.", at[-1]) ? PART_PARENTHESES : PART_ARGUMENTS, at,
                  skip_group(name, at)};
  default:
    if (begins_operator(name, at))
      return (Part){PART_WORD, at, skip_operator(name, at)};
    return (Part){PART_WORD, at, at + strcspn(at, " :<{[(")};
  }
}

/* NULL for what is no name of these languages. */
static GArray *split(const char *name)
{
  g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
  for (const char *at = name; *at;) {
    Part part = read_part(name, at);
    if (!part.end)
      return NULL;
    g_array_append_val(parts, part);
    at = part.end;
  }
  return g_steal_pointer(&parts);
}

/* The first part after the return type. */
static guint skip_return_type(const Part *parts, guint count)
{
  guint first = 0;
  for (guint i = 0; i < count; i++) {
    if (parts[i].kind == PART_SPACE)
      first = i + 1;
    else if (parts[i].kind == PART_ARGUMENTS)
      return first;
  }
  return 0;
}

/* Appends a group without the groups inside it that open with `opener`. */
static void append_without_inner(GString *text, const Part *part, char opener)
{
  for (const char *at = part->start; at < part->end;) {
    const char *end = at > part->start && *at == opener ? skip_group(part->start, at) : NULL;
    if (at > part->start && *at == opener && (!end || end > part->end))
      opener = '\0';
    else if (end)
      at = end;
    else
      g_string_append_c(text, *at++);
  }
}

static void append_part(GString *text, const Part *part, OpfNameStage stage)
{
  if (stage >= OPF_NAME_NO_ARGUMENTS && strncmp(part->start, "[abi:", 5) == 0)
    return;
  /* Python has names such as outer.<locals>.<lambda>. */
  gboolean follows_dot = text->len > 0 && text->str[text->len - 1] == '.';
  if (stage < OPF_NAME_NO_TEMPLATES || (part->kind == PART_TEMPLATE && follows_dot) ||
      (part->kind != PART_TEMPLATE && part->kind != PART_CLOSURE))
    g_string_append_len(text, part->start, part->end - part->start);
  else if (part->kind == PART_CLOSURE)
    append_without_inner(text, part, '(');
  else if (text->len == 0) /* Rust's <Type as Trait> */
    append_without_inner(text, part, '<');
  else if (text->len > 2 && memcmp(text->str + text->len - 2, "::", 2) == 0)
    g_string_truncate(text, text->len - 2);
  else if (text->str[text->len - 1] == ' ')
    g_string_truncate(text, text->len - 1);
}

static gboolean is_closure(const Part *part)
{
  return part->kind == PART_CLOSURE || *part->start == '$' || *part->start == '\'';
}

/* The first part of the innermost name that says something by itself. */
static guint skip_scope(const Part *parts, guint first, guint count)
{
  guint innermost = first;
  gboolean in_closure = FALSE;

  for (guint i = first + 1; i < count; i++) {
    if (parts[i - 1].kind != PART_SCOPE || parts[i].kind == PART_TEMPLATE)
      continue;
    if (!is_closure(&parts[i]) && !(in_closure && begins_operator(parts[i].start, parts[i].start)))
      innermost = i;
    in_closure = is_closure(&parts[i]);
  }
  return innermost;
}

/* In "void (*get<int>(int))(long)" the name stands inside its return type. */
static char *unwrap_declarator(const Part *parts, guint count)
{
  for (guint i = 1; i < count && parts[i].kind != PART_ARGUMENTS; i++) {
    const char *start = parts[i].start + 1;
    if (parts[i].kind == PART_PARENTHESES && parts[i - 1].kind == PART_SPACE && i + 1 < count &&
        (*start == '*' || *start == '&') && memchr(start, '(', (gsize)(parts[i].end - start)))
      return g_strndup(start + 1, (gsize)(parts[i].end - start) - 2);
  }
  return NULL;
}

static char *shorten(const Part *parts, guint count, OpfNameStage stage)
{
  GString *text = g_string_new(NULL);
  guint first = skip_return_type(parts, count);
  gboolean in_qualifiers = FALSE;

  if (stage >= OPF_NAME_NO_SCOPE)
    first = skip_scope(parts, first, count);
  for (guint i = first; i < count; i++) {
    if (parts[i].kind == PART_ARGUMENTS || parts[i].kind == PART_SCOPE)
      in_qualifiers = parts[i].kind == PART_ARGUMENTS && stage >= OPF_NAME_NO_ARGUMENTS;
    if (!in_qualifiers || *parts[i].start == '@')
      append_part(text, &parts[i], stage);
  }
  return g_string_free(text, FALSE);
}

/* Writes std::string as programmers do. */
static char *name_strings(const char *name)
{
  static const char *const spellings[] = {
      "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >",
      "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
      "std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >",
  };
  char *text = g_strdup(name);

  for (gsize i = 0; i < G_N_ELEMENTS(spellings) && strstr(text, "basic_string<"); i++) {
    g_auto(GStrv) pieces = g_strsplit(text, spellings[i], -1);
    g_free(text);
    text = g_strjoinv("std::string", pieces);
  }
  return text;
}

static char *shorten_one(const char *whole, OpfNameStage stage)
{
  g_autofree char *name = stage > OPF_NAME_WHOLE ? name_strings(whole) : g_strdup(whole);
  g_autoptr(GArray) parts = stage > OPF_NAME_WHOLE && *name ? split(name) : NULL;
  g_autofree char *inner = parts ? unwrap_declarator((Part *)parts->data, parts->len) : NULL;

  if (inner) {
    g_array_unref(parts);
    parts = split(inner);
  }
  g_autofree char *shorter = parts ? shorten((Part *)parts->data, parts->len, stage) : NULL;
  return shorter && *shorter ? g_steal_pointer(&shorter) : g_steal_pointer(&name);
}

char *opf_short_name(const char *name, OpfNameStage stage)
{
  if (!strstr(name, OPF_FOLDED_SEPARATOR))
    return shorten_one(name, stage);

  g_auto(GStrv) names = g_strsplit(name, OPF_FOLDED_SEPARATOR, -1);
  for (char **each = names; *each; each++) {
    g_autofree char *whole = *each;
    *each = shorten_one(whole, stage);
  }
  return g_strjoinv(OPF_FOLDED_SEPARATOR, names);
}
