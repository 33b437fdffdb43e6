#include "config.h"

#include "cli/input.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"
#include "cli/query-options.h"
#include "cli/warnings.h"
#include "model/shortener.h"
#include "query/thread-names.h"

struct OpfCliInput {
  OpfCliQueryOptions *query_options;
  char *sysroot, *executable, *kallsyms, *vmlinux, *session_dir, *image_path;
  GStrv debug_dirs, source_dirs, image_dirs;
  OpfReadOptions read_options;
  gboolean names_threads;
};

static void add_file_options(OpfCliInput *input, GOptionContext *context)
{
  const GOptionEntry entries[] = {
      {"sysroot", 0, 0, OPF_ARG_BYTES, &input->sysroot,
       N_("The root of the recording machine's files"), N_("FOLDER")},
      {"root", 0, G_OPTION_FLAG_HIDDEN, OPF_ARG_BYTES, &input->sysroot},
      {"executable", 0, 0, OPF_ARG_BYTES, &input->executable,
       N_("The program that wrote a gmon.out"), N_("PROGRAM")},
      {"debug-dir", 0, 0, OPF_ARG_LIST, &input->debug_dirs, N_("Look for debug files here too"),
       N_("FOLDER")},
      {"source-dir", 0, 0, OPF_ARG_LIST, &input->source_dirs, N_("Look for source files here too"),
       N_("FOLDER")},
      {"image-path", 0, 0, OPF_ARG_BYTES, &input->image_path, N_("Look for binaries here too"),
       N_("FOLDER,…")},
      {"vmlinux", 0, 0, OPF_ARG_BYTES, &input->vmlinux, N_("The recording machine's kernel image"),
       N_("FILE")},
      {"kallsyms", 0, 0, OPF_ARG_BYTES, &input->kallsyms, N_("A copy of its /proc/kallsyms"),
       N_("FILE")},
      {"session-dir", 0, 0, OPF_ARG_BYTES, &input->session_dir,
       N_("OProfile's folder, read if no file is named"), N_("FOLDER")},
      {NULL},
  };
  opf_cli_add_options(context, entries);
}

OpfCliInput *opf_cli_input_new(GOptionContext *context)
{
  OpfCliInput *input = g_new0(OpfCliInput, 1);

  input->query_options = opf_cli_query_options_new(context);
  add_file_options(input, context);
  return input;
}

void opf_cli_input_free(OpfCliInput *input)
{
  char *texts[] = {input->sysroot, input->executable,  input->kallsyms,
                   input->vmlinux, input->session_dir, input->image_path};

  for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  g_strfreev(input->debug_dirs);
  g_strfreev(input->source_dirs);
  g_strfreev(input->image_dirs);
  opf_cli_query_options_free(input->query_options);
  g_free(input);
}

void opf_cli_input_keep_source(OpfCliInput *input)
{
  input->read_options.keep_source = TRUE;
}

void opf_cli_input_name_threads(OpfCliInput *input)
{
  input->names_threads = TRUE;
}

const OpfReadOptions *opf_cli_input_read_options(const OpfCliInput *input)
{
  return &input->read_options;
}

const char *const *opf_cli_input_source_dirs(const OpfCliInput *input)
{
  static const char *const none[] = {NULL};
  return input->source_dirs ? (const char *const *)input->source_dirs : none;
}

OpfQuery *opf_cli_input_query(const OpfCliInput *input, GError **error)
{
  return opf_cli_query_options_parse(input->query_options, error);
}

static void fill_read_options(OpfCliInput *input)
{
  if (input->image_path && !input->image_dirs)
    input->image_dirs = g_strsplit(input->image_path, ",", -1);
  input->read_options = (OpfReadOptions){
      .sysroot = input->sysroot,
      .executable = input->executable,
      .debug_dirs = (const char *const *)input->debug_dirs,
      .image_dirs = (const char *const *)input->image_dirs,
      .kallsyms = input->kallsyms,
      .vmlinux = input->vmlinux,
      .keep_source = input->read_options.keep_source,
      .no_inlines = opf_cli_query_options_hide_inlined(input->query_options),
  };
}

static gboolean would_replace(const char *output, const char *path)
{
  return path && opf_is_same_file(output, g_str_equal(path, "-") ? "/dev/stdin" : path);
}

static gboolean check_output(const OpfCliInput *input, const char *const *paths, const char *output,
                             GError **error)
{
  if (!output || g_str_equal(output, "-"))
    return TRUE;

  gboolean is_read = would_replace(output, input->executable) ||
                     would_replace(output, input->kallsyms) ||
                     would_replace(output, input->vmlinux);
  for (gsize i = 0; paths[i]; i++)
    is_read |= would_replace(output, paths[i]);
  g_autofree char *name = g_filename_display_name(output);
  return !is_read ||
         opf_fail(error, OPF_ERROR_USAGE, _("The output would replace the input, “%s”"), name);
}

static char *find_session(const OpfCliInput *input, GError **error)
{
  char *session = opf_oprofile_find_session(input->session_dir, input->session_dir ? error : NULL);

  if (!session && !input->session_dir)
    opf_fail(error, OPF_ERROR_USAGE, _("Name the profile to read"));
  return session;
}

OpfProfile *opf_cli_input_open(OpfCliInput *input, const char *const *paths, const char *output,
                               GError **error)
{
  /* A mistyped option should not have to wait for a large file. */
  g_autoptr(OpfQuery) query = opf_cli_input_query(input, error);
  g_autofree char *session = NULL;

  if (!query || (!paths[0] && !(session = find_session(input, error))))
    return NULL;
  const char *const *chosen = session ? (const char *const[]){session, NULL} : paths;
  fill_read_options(input);
  if (!check_output(input, chosen, output, error))
    return NULL;
  g_autoptr(OpfProfile) profile = opf_open_all(chosen, &input->read_options, NULL, error);
  return profile && input->names_threads ? opf_profile_with_entry_names(profile)
                                         : g_steal_pointer(&profile);
}

OpfProfile *opf_cli_input_open_one(OpfCliInput *input, const char *path, const char *output,
                                   GError **error)
{
  OpfProfile *profile = opf_cli_input_open(input, (const char *const[]){path, NULL}, output, error);

  if (profile)
    opf_cli_print_warnings(profile, path, NULL);
  return profile;
}

OpfFilter *opf_cli_input_load(OpfCliInput *input, const char *const *paths, const char *output,
                              GError **error)
{
  g_autoptr(OpfProfile) profile = opf_cli_input_open(input, paths, output, error);
  g_autoptr(OpfQuery) query = profile ? opf_cli_input_query(input, error) : NULL;

  if (!query)
    return NULL;
  g_autoptr(OpfProfile) shortened = opf_profile_shorten(profile);
  opf_cli_print_warnings(shortened, NULL, NULL);
  OpfFilter *filter = opf_filter_new(shortened, query, NULL, error);
  if (filter)
    opf_cli_check_filter(filter, NULL);
  return filter;
}
