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

/* What to give make as CC: the user's choice, or else any compiler. NULL if there is none. */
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

static gboolean check_tools(GError **error)
{
  const char *missing = !is_installed("make") ? "make" : !find_compiler() ? "gcc" : NULL;

  return !missing ||
         opf_fail(error, OPF_ERROR_NOT_FOUND,
                  _("The labs need make and a C compiler, but “%s” is not installed. Install the "
                    "package build-essential on Debian or Ubuntu, or gcc and make on Fedora."),
                  missing);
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

/* Returns what make printed. */
static GBytes *run_make(const char *folder, const char *option, gboolean *succeeded,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);

  g_subprocess_launcher_set_cwd(launcher, folder);
  g_subprocess_launcher_setenv(launcher, "CC", find_compiler(), TRUE);
  g_autoptr(GSubprocess) make = g_subprocess_launcher_spawn(launcher, error, "make", option, NULL);
  if (!make)
    return NULL;
  g_autoptr(GBytes) output = read_start(g_subprocess_get_stdout_pipe(make), cancellable, error);
  if (!output || !g_subprocess_wait(make, cancellable, error)) {
    /* On this signal make deletes a program that is half written. */
    g_subprocess_send_signal(make, SIGTERM);
    return NULL;
  }
  *succeeded = g_subprocess_get_successful(make);
  return g_steal_pointer(&output);
}

/* Compilers translate the word "error", but not the place before it. So this is the first line
 * that says so in English, or else the first that names a place at all. */
static guint32 find_error_line(GStrv lines, const char *source)
{
  g_autofree char *start = g_strconcat(source, ":", NULL);
  guint32 first = 0;

  for (char **line = lines; *line; line++) {
    guint32 number =
        g_str_has_prefix(*line, start) ? g_ascii_strtoull(*line + strlen(start), NULL, 10) : 0;
    if (number > 0 && strstr(*line, "error:"))
      return number;
    first = first > 0 ? first : number;
  }
  return first;
}

static char *join_first_lines(GStrv lines)
{
  GString *text = g_string_new(NULL);

  for (guint i = 0; lines[i] && i < SHOWN_LINES; i++)
    g_string_append_printf(text, "%s\n", lines[i]);
  return g_strchomp(g_string_free(text, FALSE));
}

OpfLabBuild *opf_lab_build_new(const char *folder, const char *source, GCancellable *cancellable,
                               GError **error)
{
  gboolean is_current = FALSE, succeeded = FALSE;

  if (!check_tools(error))
    return NULL;
  g_autoptr(GBytes) answer = run_make(folder, "-q", &is_current, cancellable, error);
  g_autoptr(GBytes) output = answer ? run_make(folder, "-s", &succeeded, cancellable, error) : NULL;
  if (!output)
    return NULL;

  g_auto(GStrv) lines = opf_source_text_lines(output, SHOWN_CHARACTERS);
  OpfLabBuild build = {succeeded, !is_current, join_first_lines(lines),
                       succeeded ? 0 : find_error_line(lines, source)};
  return g_memdup2(&build, sizeof build);
}

void opf_lab_build_free(OpfLabBuild *build)
{
  g_free(build->messages);
  g_free(build);
}
