#include "config.h"

#include "query/plain-name.h"

#include <glib/gi18n.h>
#include <string.h>

#define WAIT_PREFIX "[waiting for "
#define CALL_OPERATOR "::operator()"
#define ABI_TAG "[abi:cxx11]"
#define GCC_LAMBDA "::{lambda"
#define CLANG_LAMBDA "::$_"

/* Translators: these stand in a stack in the place of a function. Keep the brackets. */
static const char *const marks[] = {N_("[waiting]"),
                                    N_("[waiting for a CPU]"),
                                    N_("[waiting for a lock]"),
                                    N_("[waiting for a condition]"),
                                    N_("[waiting for a thread]"),
                                    N_("[waiting for a child]"),
                                    N_("[waiting for a file]"),
                                    N_("[waiting for a pipe]"),
                                    N_("[waiting for a socket]"),
                                    N_("[waiting for the terminal]"),
                                    N_("[waiting for events]"),
                                    N_("[waiting for memory]"),
                                    N_("[sleeping]"),
                                    N_("[kernel]"),
                                    N_("[not sampled]"),
                                    N_("[truncated]"),
                                    N_("[missing callers]"),
                                    N_("[inferred]"),
                                    N_("[no frame]"),
                                    N_("[unknown]"),
                                    NULL};

/* NULL for other names. In a narrow box, what is awaited says more than "[waiting for…". */
static char *translate_mark(const char *name, OpfNameStage stage)
{
  if (stage == OPF_NAME_NO_SCOPE && g_str_equal(name, "[waiting for a CPU]"))
    return g_strdup(_("[no CPU]"));
  if (g_strv_contains(marks, name))
    return g_strdup(_(name));
  if (!g_str_has_prefix(name, WAIT_PREFIX) || !g_str_has_suffix(name, "]"))
    return NULL;

  g_autofree char *awaited =
      g_strndup(name + strlen(WAIT_PREFIX), strlen(name) - strlen(WAIT_PREFIX "]"));
  /* Translators: %s is the name of a lock, a file or the like. Keep the brackets. */
  return g_strdup_printf(stage == OPF_NAME_NO_SCOPE ? "[%s]" : _("[waiting for %s]"), awaited);
}

typedef struct {
  gsize function_length; /* of the function that it is in, at the start of the name */
  guint64 line, number;  /* one of them is 0 */
} Lambda;

/* `brief` has no arguments. It ends in "{lambda:43}", "{lambda#2}" or "$_1", and the operator. */
static gboolean read_lambda(const char *brief, Lambda *lambda)
{
  gboolean is_gcc = strstr(brief, GCC_LAMBDA) != NULL;
  const char *opening = is_gcc ? GCC_LAMBDA : CLANG_LAMBDA;
  const char *last = g_strrstr(brief, opening);
  char *end;

  if (!last || last == brief)
    return FALSE;
  const char *sign = last + strlen(opening);
  if (is_gcc && *sign != ':' && *sign != '#')
    return FALSE;
  guint64 value = g_ascii_strtoull(is_gcc ? sign + 1 : sign, &end, 10);
  *lambda = (Lambda){(gsize)(strstr(brief, opening) - brief)};
  *(*sign == ':' ? &lambda->line : &lambda->number) = is_gcc ? value : value + 1;
  return g_str_equal(end, is_gcc ? "}" CALL_OPERATOR : CALL_OPERATOR);
}

static gboolean may_be_lambda(const char *name)
{
  return strstr(name, GCC_LAMBDA) || strstr(name, CLANG_LAMBDA);
}

gboolean opf_name_is_lambda(const char *name)
{
  g_autofree char *brief = may_be_lambda(name) ? opf_short_name(name, OPF_NAME_NO_TEMPLATES) : NULL;
  return brief && read_lambda(brief, &(Lambda){0});
}

/* NULL for other names. */
static char *name_lambda(const char *name, OpfNameStage stage)
{
  g_autofree char *brief = opf_short_name(name, MAX(stage, OPF_NAME_NO_TEMPLATES));
  Lambda lambda;

  if (!read_lambda(brief, &lambda))
    return NULL;
  brief[lambda.function_length] = '\0';
  if (lambda.line > 0 && stage == OPF_NAME_NO_SCOPE)
    /* Translators: a C++ function without a name. */
    return g_strdup_printf(_("lambda (line %u)"), (guint)lambda.line);
  if (lambda.line > 0)
    /* Translators: a C++ function without a name, inside the function %s. */
    return g_strdup_printf(_("lambda in %s (line %u)"), brief, (guint)lambda.line);
  /* Translators: the first, second or later C++ function without a name inside the function %s. */
  return g_strdup_printf(_("lambda %u in %s"), (guint)lambda.number, brief);
}

/* "libgtk-3.so.0.2406.32+0x44aa0" becomes "libgtk-3.so+0x44aa0". */
static void drop_library_version(GString *name)
{
  const char *version = strstr(name->str, ".so.");
  if (!version)
    return;

  version += strlen(".so");
  gsize length = strspn(version, G_CSET_DIGITS ".");
  if (g_str_has_prefix(version + length, "+0x"))
    g_string_erase(name, version - name->str, (gssize)length);
}

/* g_string_replace() moves the rest of the text each time, which a very long name would make slow.
 */
static char *replace_all(char *taken, const char *old, const char *replacement)
{
  g_autofree char *name = taken;
  g_auto(GStrv) pieces = g_strsplit(name, old, -1);
  return g_strjoinv(replacement, pieces);
}

gboolean opf_name_may_be_reworded(const char *name)
{
  return *name == '[' || may_be_lambda(name) || strstr(name, "std::__cxx11::") ||
         strstr(name, "std::__1::") || strstr(name, ABI_TAG) || strstr(name, ".so.");
}

char *opf_plain_name(const char *name, OpfNameStage stage)
{
  char *mark = *name == '[' ? translate_mark(name, stage) : NULL;

  if (mark)
    return mark;
  if (stage == OPF_NAME_WHOLE || !opf_name_may_be_reworded(name))
    return opf_short_name(name, stage);

  char *lambda = may_be_lambda(name) ? name_lambda(name, stage) : NULL;
  g_autofree char *brief = lambda ? lambda : opf_short_name(name, stage);
  brief = replace_all(brief, "std::__cxx11::", "std::");
  brief = replace_all(brief, "std::__1::", "std::");
  brief = replace_all(brief, ABI_TAG "(", "(");
  GString *plain = g_string_new(brief);
  drop_library_version(plain);
  return g_string_free(plain, FALSE);
}
