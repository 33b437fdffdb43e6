#include "config.h"

#include "state/lab-build.h"

#include <glib/gi18n.h>
#include <signal.h>

#include "base/error.h"
#include "query/annotate/source-text.h"

#define SHOWN_LINES 60
#define SHOWN_CHARACTERS 400

static gboolean is_installed(const char *program)
{
  g_autofree char *path = g_find_program_in_path(program);
  return path != NULL;
}

/* What to give the build as CC: the user's choice, or else any compiler. NULL if there is none. */
static const char *find_compiler(void)
{
  static const char *const names[] = {"cc", "gcc", "clang"};
  const char *chosen = g_getenv("CC");

  if (chosen && *chosen)
    return chosen;
  for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
    if (is_installed(names[i]))
      return names[i];
  return NULL;
}

static gboolean uses_make(const OpfLab *lab, const char *folder)
{
  g_autofree char *makefile = g_build_filename(folder, "Makefile", NULL);
  return !lab->build || (is_installed("make") && g_file_test(makefile, G_FILE_TEST_EXISTS));
}

static gboolean check_tools(const OpfLab *lab, GError **error)
{
  if ((!lab->build || strstr(lab->build, "$CC")) && !find_compiler())
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("This lab needs a C compiler, but “%s” is not installed. Install the package "
                      "build-essential on Debian or Ubuntu, or gcc on Fedora."),
                    "gcc");
  const char *needed = lab->build ? lab->interpreter : "make";
  return !needed || is_installed(needed) ||
         opf_fail(error, OPF_ERROR_NOT_FOUND,
                  _("This lab needs “%s”, which is not installed. Install the package of that "
                    "name."),
                  needed);
}

/* Reads to the end, and keeps as much as can be shown. g_subprocess_communicate() would start
 * pooled threads, which GLib cannot do from a job's thread once that has lowered its priority. */
static GBytes *read_start(GInputStream *stream, GCancellable *cancellable, GError **error)
{
  g_autoptr(GByteArray) kept = g_byte_array_new();
  guint8 block[4096];
  gssize size;

  while ((size = g_input_stream_read(stream, block, sizeof block, cancellable, error)) > 0)
    if (kept->len < SHOWN_LINES * SHOWN_CHARACTERS)
      g_byte_array_append(kept, block, (guint)size);
  return size == 0 ? g_byte_array_free_to_bytes(g_steal_pointer(&kept)) : NULL;
}

/* Returns what the command printed. */
static GBytes *run(const char *folder, const char *const *command, gboolean *succeeded,
                   GCancellable *cancellable, GError **error)
{
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);

  g_subprocess_launcher_set_cwd(launcher, folder);
  g_subprocess_launcher_setenv(launcher, "CC", find_compiler() ?: "cc", TRUE);
  g_autoptr(GSubprocess) child = g_subprocess_launcher_spawnv(launcher, command, error);
  if (!child)
    return NULL;
  g_autoptr(GBytes) output = read_start(g_subprocess_get_stdout_pipe(child), cancellable, error);
  if (!output || !g_subprocess_wait(child, cancellable, error)) {
    /* On this signal make deletes a program that is half written. */
    g_subprocess_send_signal(child, SIGTERM);
    return NULL;
  }
  *succeeded = g_subprocess_get_successful(child);
  return g_steal_pointer(&output);
}

static GBytes *run_make(const char *folder, OpfLabBuild *build, GCancellable *cancellable,
                        GError **error)
{
  gboolean is_current = FALSE;
  g_autoptr(GBytes) answer =
      run(folder, (const char *[]){"make", "-q", NULL}, &is_current, cancellable, error);

  build->was_needed = !is_current;
  return answer ? run(folder, (const char *[]){"make", "-s", NULL}, &build->succeeded, cancellable,
                      error)
                : NULL;
}

static void clear_diagnostic(gpointer data)
{
  g_free(((OpfDiagnostic *)data)->path);
  g_free(((OpfDiagnostic *)data)->text);
}

static void add_diagnostic(GArray *diagnostics, const char *folder, const GMatchInfo *match,
                           const char *message, gboolean is_error)
{
  g_autofree char *name = g_match_info_fetch_named(match, "name");
  g_autofree char *number = g_match_info_fetch_named(match, "line");
  g_autofree char *path = g_canonicalize_filename(name, folder);
  g_autofree char *parent = g_path_get_dirname(path);
  g_autofree char *base_name = g_path_get_basename(name);

  if (!g_str_equal(parent, folder) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return;
  OpfDiagnostic diagnostic = {g_steal_pointer(&path), (guint32)g_ascii_strtoull(number, NULL, 10),
                              is_error, g_strdup_printf("%s:%s: %s", base_name, number, message)};
  g_array_append_val(diagnostics, diagnostic);
}

static int compare_diagnostics(gconstpointer a, gconstpointer b)
{
  return ((const OpfDiagnostic *)b)->is_error - ((const OpfDiagnostic *)a)->is_error;
}

/* Compilers and linkers write "FILE:LINE:COLUMN: error: …", and may translate "error". So in a
 * build that failed, whatever is not called a warning or a note counts as an error. Python names
 * the place in a line of its own, and says what is wrong in its last. */
static GArray *find_diagnostics(GStrv lines, const char *folder, gboolean has_failed)
{
  g_autoptr(GRegex) of_compiler = g_regex_new(
      "^(?:\\S*ld: )?(?<name>[^:]+):(?<line>[1-9]\\d{0,8}):(?:\\d+:)? (?<text>(?!note:).*)", 0, 0,
      NULL);
  g_autoptr(GRegex) of_python =
      g_regex_new("^ *File \"(?<name>.+)\", line (?<line>[1-9]\\d{0,8})", 0, 0, NULL);
  GArray *diagnostics = g_array_new(FALSE, FALSE, sizeof(OpfDiagnostic));
  const char *last = "";

  g_array_set_clear_func(diagnostics, clear_diagnostic);
  for (char **line = lines; *line; line++)
    last = **line ? *line : last;
  for (char **line = lines; *line; line++) {
    g_autoptr(GMatchInfo) compiled = NULL, parsed = NULL;
    if (g_regex_match(of_compiler, *line, 0, &compiled)) {
      g_autofree char *text = g_match_info_fetch_named(compiled, "text");
      add_diagnostic(diagnostics, folder, compiled, text,
                     has_failed && !g_str_has_prefix(text, "warning:"));
    } else if (g_regex_match(of_python, *line, 0, &parsed)) {
      add_diagnostic(diagnostics, folder, parsed, last, has_failed);
    }
  }
  g_array_sort(diagnostics, compare_diagnostics);
  return diagnostics;
}

static char *join_first_lines(GStrv lines)
{
  GString *text = g_string_new(NULL);

  for (guint i = 0; lines[i] && i < SHOWN_LINES; i++)
    g_string_append_printf(text, "%s\n", lines[i]);
  return g_strchomp(g_string_free(text, FALSE));
}

OpfLabBuild *opf_lab_build_new(const OpfLab *lab, const char *folder, GCancellable *cancellable,
                               GError **error)
{
  OpfLabBuild build = {.was_needed = TRUE};

  if (!check_tools(lab, error))
    return NULL;
  g_autoptr(GBytes) output = uses_make(lab, folder)
                                 ? run_make(folder, &build, cancellable, error)
                                 : run(folder, (const char *[]){"/bin/sh", "-c", lab->build, NULL},
                                       &build.succeeded, cancellable, error);
  if (!output)
    return NULL;

  g_auto(GStrv) lines = opf_source_text_lines(output, SHOWN_CHARACTERS);
  build.messages = join_first_lines(lines);
  build.diagnostics = find_diagnostics(lines, folder, !build.succeeded);
  return g_memdup2(&build, sizeof build);
}

void opf_lab_build_free(OpfLabBuild *build)
{
  g_free(build->messages);
  g_array_unref(build->diagnostics);
  g_free(build);
}

const OpfDiagnostic *opf_lab_build_first_error(const OpfLabBuild *build)
{
  const OpfDiagnostic *first = build && build->diagnostics->len > 0
                                   ? &g_array_index(build->diagnostics, OpfDiagnostic, 0)
                                   : NULL;
  return first && first->is_error ? first : NULL;
}
