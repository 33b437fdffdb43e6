#include "config.h"

#include "recorder/process/program-path.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* 0 if `path` is what is wanted, else an errno. */
static int check_path(const char *path, gboolean want_folder)
{
  struct stat status;

  if (stat(path, &status) != 0)
    return errno;
  if (S_ISDIR(status.st_mode) != want_folder)
    return want_folder ? ENOTDIR : EISDIR;
  return access(path, X_OK) == 0 ? 0 : errno;
}

gboolean opf_fail_to_run(const char *name, int cause, GError **error)
{
  g_autofree char *shown = g_filename_display_name(name);

  if (cause == EACCES)
    return opf_fail(error, OPF_ERROR_FAILED,
                    _("Cannot run “%s”: permission denied, as it is not executable"), shown);
  return opf_fail_errno(error, cause, _("Cannot run “%s”"), shown);
}

static char *absolute(const char *path, const char *directory)
{
  return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(directory, path, NULL);
}

static char *search_path(const char *name, GStrv environment, const char *directory, GError **error)
{
  const char *path = g_environ_getenv(environment, "PATH");
  g_auto(GStrv) folders = g_strsplit(path ? path : DEFAULT_PATH, ":", -1);
  g_autofree char *shown = g_filename_display_name(name);
  g_autofree char *local = absolute(name, directory);

  for (gsize i = 0; folders[i]; i++) {
    g_autofree char *folder = absolute(folders[i], directory);
    g_autofree char *candidate = g_build_filename(folder, name, NULL);
    if (check_path(candidate, FALSE) == 0)
      return g_steal_pointer(&candidate);
  }
  if (check_path(local, FALSE) == 0)
    opf_fail(error, OPF_ERROR_NOT_FOUND,
             _("Cannot run “%s”: command not found. For the program in this folder, type “./%s”"),
             shown, shown);
  else
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("Cannot run “%s”: command not found"), shown);
  return NULL;
}

char *opf_find_program(const OpfRecordOptions *options, GError **error)
{
  const char *name = options->command[0];
  g_autofree char *current = g_get_current_dir();
  g_autofree char *directory = absolute(options->directory ? options->directory : "", current);
  int cause = check_path(directory, TRUE);

  if (cause != 0) {
    g_autofree char *shown = g_filename_display_name(directory);
    opf_fail(error, OPF_ERROR_FAILED, _("Cannot use the working directory “%s”: %s"), shown,
             g_strerror(cause));
    return NULL;
  }
  if (!strchr(name, '/'))
    return search_path(name, options->environment, directory, error);

  g_autofree char *program = absolute(name, directory);
  if ((cause = check_path(program, FALSE)) == 0)
    return g_steal_pointer(&program);
  opf_fail_to_run(name, cause, error);
  return NULL;
}

static gssize read_start(const char *path, char *start, gsize size)
{
  g_auto(OpfFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  return read(fd, start, size);
}

/* Shells run a text file without "#!" as a script, and so do we. */
static gboolean is_plain_script(const char *path)
{
  char start[128];
  gssize size = read_start(path, start, sizeof start);
  return size >= 2 && !memchr(start, 0, (gsize)size) && memcmp(start, "#!", 2) != 0;
}

GStrv opf_arguments_for(const char **program, GStrv command)
{
  if (!is_plain_script(*program))
    return g_strdupv(command);

  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add_many(words, "sh", *program, NULL);
  g_strv_builder_addv(words, (const char **)command + 1);
  *program = "/bin/sh";
  return g_strv_builder_end(words);
}
