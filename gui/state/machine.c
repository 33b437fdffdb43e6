#include "state/machine.h"

void opf_options_aim_at_command(OpfRecordOptions *options)
{
  if (opf_record_options_target(options) != OPF_TARGET_COMMAND)
    g_clear_pointer(&options->cpus, g_free);
  options->target = OPF_TARGET_COMMAND;
  g_clear_pointer(&options->pids, g_array_unref);
}

void opf_options_set_machine(OpfRecordOptions *options, const char *host, const char *directory)
{
  char *new_host = g_strdup(host), *new_directory = g_strdup(directory);

  g_free(options->host);
  g_free(options->directory);
  options->host = new_host;
  options->directory = new_directory;
}

/* NULL if it is not set. */
static char *get_folder(GSettings *settings, const char *key)
{
  g_autofree char *folder = g_settings_get_string(settings, key);

  if (g_str_has_prefix(folder, "~/"))
    return g_build_filename(g_get_home_dir(), folder + 1, NULL);
  return *folder ? g_steal_pointer(&folder) : NULL;
}

void opf_options_complete(OpfRecordOptions *options, GSettings *settings)
{
  g_strfreev(options->environment);
  options->environment =
      g_environ_setenv(options->host ? NULL : g_get_environ(), "TERM", "xterm-256color", TRUE);
  if (!options->debug_dirs)
    options->debug_dirs = g_settings_get_strv(settings, "debug-folders");
  if (!options->host)
    return;

  g_autofree char *builds = get_folder(settings, "build-folder");
  g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
  if (builds)
    g_strv_builder_add(folders, builds);
  g_strv_builder_addv(folders, (const char **)options->debug_dirs);
  g_strfreev(options->debug_dirs);
  options->debug_dirs = g_strv_builder_end(folders);
  g_free(options->sysroot);
  options->sysroot = get_folder(settings, "sysroot");
}
