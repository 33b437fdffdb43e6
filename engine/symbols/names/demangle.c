#include "symbols/names/demangle.h"

#include <setjmp.h>
#include <string.h>

/* Keeps libiberty from declaring basename() its own way. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora has it */
#endif

#include "base/limits.h"

/* What compilers add to the name of a function's copy or part, or of a method of calling it. */
static const char *const suffixes[] = {
    "cold", "constprop", "isra",   "part",        "lto_priv", "localalias", "clone",
    "llvm", "__uniq",    "__part", "specialized", "argprom",  "abi0",       "abiinternal",
};

typedef struct {
  GString *text;
  jmp_buf too_long;
} Output;

static gboolean is_suffix(const char *word, gsize length)
{
  for (gsize i = 0; i < G_N_ELEMENTS(suffixes); i++)
    if (strlen(suffixes[i]) == length && memcmp(word, suffixes[i], length) == 0)
      return TRUE;
  return FALSE;
}

/* Only suffixes and numbers may follow, as Go's names have dots of their own. */
static void cut_suffixes(char *name)
{
  char *end = name + strlen(name), *cut = end, *dot;

  while ((dot = memrchr(name, '.', (gsize)(end - name))) && dot > name) {
    gsize length = (gsize)(end - dot) - 1;
    if (is_suffix(dot + 1, length))
      cut = dot;
    else if (length == 0 || strspn(dot + 1, "0123456789") != length)
      break;
    end = dot;
  }
  *cut = '\0';
}

/* Back references let a short symbol stand for gigabytes. The demanglers hold no heap memory while
 * they call this, so jumping out leaks nothing. */
static void append(const char *text, size_t length, void *data)
{
  Output *output = data;
  g_string_append_len(output->text, text, (gssize)length);
  if (output->text->len > OPF_MAX_NAME_BYTES)
    longjmp(output->too_long, 1);
}

static gboolean demangle_into(Output *output, const char *name)
{
  if (setjmp(output->too_long))
    return TRUE;
  /* Rust's older symbols are valid C++ ones too. */
  if (rust_demangle_callback(name, 0, append, output))
    return TRUE;
  g_string_truncate(output->text, 0);
  return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append,
                                    output);
}

static gboolean is_of_ocaml(const char *symbol)
{
  return g_str_has_prefix(symbol, "caml") && g_ascii_isupper(symbol[4]) &&
         (strstr(symbol, "__") || strchr(symbol, '.'));
}

/* "camlList__$40_153" is List.@. The number tells apart only functions that have no name. */
static void demangle_ocaml(GString *text, const char *symbol)
{
  const char *end = symbol + strlen(symbol), *last = strrchr(symbol, '_');

  if (last && last[1] && last[1 + strspn(last + 1, "0123456789")] == '\0')
    end = last;
  for (const char *at = symbol + strlen("caml"); at < end; at++) {
    if (at[0] == '_' && at[1] == '_') {
      g_string_append_c(text, '.');
      at++;
    } else if (at[0] == '$' && at[1] >= '2' && at[1] <= '7' && g_ascii_isxdigit(at[2])) {
      g_string_append_c(text,
                        (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2])));
      at += 2;
    } else {
      g_string_append_c(text, *at);
    }
  }
  if (g_str_has_suffix(text->str, ".fun"))
    g_string_append(text, end);
}

gboolean opf_symbol_is_mangled(const char *symbol)
{
  return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

char *opf_demangle(const char *symbol)
{
  const char *at = strchr(symbol, '@');
  gboolean is_stub = at && g_str_has_suffix(at, "@plt");
  gboolean is_version = at && at > symbol && !strpbrk(symbol, " /");
  g_autofree char *name = is_version ? g_strndup(symbol, (gsize)(at - symbol)) : g_strdup(symbol);
  Output output = {.text = g_string_new(NULL)};

  cut_suffixes(name);
  if (is_of_ocaml(name))
    demangle_ocaml(output.text, name);
  else if (!opf_symbol_is_mangled(name) || strlen(name) > OPF_MAX_MANGLED_BYTES ||
           !demangle_into(&output, name))
    g_string_assign(output.text, name);
  if (is_stub && is_version)
    g_string_append(output.text, "@plt");
  return g_string_free(output.text, FALSE);
}
