#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/output.h"
#include "cli/annotation.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/table.h"
#include "formats/naming.h"

/* Every sampled function of a large program would take minutes to read, and to scroll through. */
#define DEFAULT_ASSEMBLY_THRESHOLD 0.01

typedef struct {
  GStrv functions, symbols, not_symbols, files, not_files, search_dirs, base_dirs, mappings;
  char *format, *syntax, *threshold, *output, *output_dir;
  gboolean source, assembly;

  gboolean as_json;
  OpfSyntax chosen_syntax;
  double least_share;
} Options;

static void clear_options(Options *options)
{
  GStrv lists[] = {options->functions, options->symbols,   options->not_symbols,
                   options->files,     options->not_files, options->search_dirs,
                   options->base_dirs, options->mappings};
  char *words[] = {options->format, options->syntax, options->threshold, options->output,
                   options->output_dir};

  for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
    g_strfreev(lists[i]);
  for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
    g_free(words[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static GOptionContext *make_context(Options *o)
{
  const GOptionEntry entries[] = {
      {"function", 'f', 0, OPF_ARG_LIST, &o->functions, N_("Show only this function"), N_("NAME")},
      {"source", 's', 0, G_OPTION_ARG_NONE, &o->source,
       N_("Show whole files, or with --assembly the source among the instructions")},
      {"assembly", 'a', 0, G_OPTION_ARG_NONE, &o->assembly, N_("Show instructions")},
      {"syntax", 0, 0, OPF_ARG_BYTES, &o->syntax, N_("Syntax of x86 assembly"), "intel|att"},
      {"threshold", 0, 0, OPF_ARG_BYTES, &o->threshold,
       N_("Leave out files and functions with a smaller share"), N_("PERCENT")},
      {"include-symbols", 0, 0, OPF_ARG_LIST, &o->symbols, N_("Show only these functions"),
       N_("NAMES")},
      {"exclude-symbols", 0, 0, OPF_ARG_LIST, &o->not_symbols, N_("Leave out these functions"),
       N_("NAMES")},
      {"include-file", 0, 0, OPF_ARG_LIST, &o->files, N_("Show only these source files"),
       N_("NAMES")},
      {"exclude-file", 0, 0, OPF_ARG_LIST, &o->not_files, N_("Leave out these source files"),
       N_("NAMES")},
      {"search-dirs", 0, 0, OPF_ARG_LIST, &o->search_dirs, N_("Look for source in these folders"),
       N_("FOLDERS")},
      {"base-dirs", 0, 0, OPF_ARG_LIST, &o->base_dirs,
       N_("Put the search folders in place of these starts of source paths"), N_("FOLDERS")},
      {"source-map", 0, 0, OPF_ARG_LIST, &o->mappings, N_("Look for the source under OLD in NEW"),
       N_("OLD=NEW")},
      {"format", 0, 0, OPF_ARG_BYTES, &o->format, N_("Format of the output"), "text|json"},
      {"output", 'o', 0, OPF_ARG_BYTES, &o->output, N_("Write to this file"), N_("FILE")},
      {"output-file", 0, G_OPTION_FLAG_HIDDEN, OPF_ARG_BYTES, &o->output},
      {"output-dir", 0, 0, OPF_ARG_BYTES, &o->output_dir,
       N_("Write each annotated source file below this folder"), N_("FOLDER")},
      G_OPTION_ENTRY_NULL,
  };
  return opf_cli_context_new(_("FILE…"), entries);
}

/* Splits the items of `*list` at their commas, and adds `more` as they are. */
static void expand_list(GStrv *list, const char *const *more)
{
  g_autoptr(GStrvBuilder) items = g_strv_builder_new();

  if (!*list && !more)
    return;
  for (guint i = 0; *list && (*list)[i]; i++) {
    g_auto(GStrv) pieces = opf_cli_split_names((*list)[i]);
    for (guint k = 0; pieces[k]; k++)
      if (*pieces[k])
        g_strv_builder_add(items, pieces[k]);
  }
  if (more)
    g_strv_builder_addv(items, (const char **)more);
  g_strfreev(*list);
  *list = g_strv_builder_end(items);
}

static gboolean check_options(Options *options, GError **error)
{
  int format =
      opf_cli_choice("--format", options->format, (const char *[]){"text", "json", NULL}, error);
  int syntax = format < 0 ? -1
                          : opf_cli_choice("--syntax", options->syntax,
                                           (const char *[]){"intel", "att", NULL}, error);

  if (syntax < 0 || !opf_cli_parse_threshold(options->threshold, &options->least_share, error))
    return FALSE;
  options->as_json = format == 1;
  options->chosen_syntax = syntax == 1 ? OPF_SYNTAX_ATT : OPF_SYNTAX_INTEL;
  if (options->output_dir && (options->assembly || options->as_json || options->output))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("--output-dir writes source as text, so it cannot go with --assembly, "
                      "--format json or --output"));
  if (options->base_dirs && !options->search_dirs)
    return opf_fail(error, OPF_ERROR_USAGE, _("--base-dirs needs --search-dirs"));
  for (guint i = 0; options->mappings && options->mappings[i]; i++)
    if (!strchr(options->mappings[i], '='))
      return opf_fail(error, OPF_ERROR_USAGE, _("--source-map needs OLD=NEW, not “%s”"),
                      options->mappings[i]);
  return TRUE;
}

static void expand_options(Options *options, const OpfCliInput *input)
{
  g_autoptr(GStrvBuilder) mappings = g_strv_builder_new();
  const char *sysroot = opf_cli_input_read_options(input)->sysroot;

  expand_list(&options->symbols, (const char *const *)options->functions);
  expand_list(&options->not_symbols, NULL);
  expand_list(&options->files, NULL);
  expand_list(&options->not_files, NULL);
  expand_list(&options->base_dirs, NULL);
  expand_list(&options->search_dirs, opf_cli_input_source_dirs(input));
  if (options->mappings)
    g_strv_builder_addv(mappings, (const char **)options->mappings);
  for (guint i = 0; options->base_dirs && options->base_dirs[i]; i++) {
    for (guint k = 0; options->search_dirs[k]; k++) {
      g_autofree char *mapping =
          opf_source_mapping_new(options->base_dirs[i], options->search_dirs[k]);
      g_strv_builder_add(mappings, mapping);
    }
  }
  g_autofree char *into_sysroot = sysroot ? opf_source_mapping_new("/", sysroot) : NULL;
  if (into_sysroot)
    g_strv_builder_add(mappings, into_sysroot);
  g_strfreev(options->mappings);
  options->mappings = g_strv_builder_end(mappings);
}

static gboolean choose(OpfAnnotation *annotation, const Options *options, GError **error)
{
  OpfWanted wanted = {(const char *const *)options->symbols,
                      (const char *const *)options->not_symbols,
                      (const char *const *)options->files, (const char *const *)options->not_files,
                      options->least_share};

  for (guint i = 0; options->functions && options->functions[i]; i++)
    if (!opf_profile_has_function(annotation->profile, options->functions[i]))
      return opf_fail(error, OPF_ERROR_NOT_FOUND, _("The profile has no function “%s”"),
                      options->functions[i]);
  if (options->assembly && !options->threshold && !options->symbols)
    wanted.threshold = DEFAULT_ASSEMBLY_THRESHOLD;
  if (options->assembly)
    annotation->functions = opf_choose_functions(annotation->events, &wanted);
  else
    annotation->files = opf_choose_files(annotation->events, &wanted);

  if (annotation->files && annotation->files->len == 0)
    opf_cli_warn(_("No chosen sample has a source line. Build the program with -g, or use "
                   "--assembly."));
  if (annotation->functions && annotation->functions->len == 0)
    opf_cli_warn(_("No chosen function has an address and a large enough share."));
  return TRUE;
}

static gboolean write_out(OpfAnnotation *annotation, const Options *options, GError **error)
{
  if (options->output_dir)
    return opf_annotation_write_folder(annotation, options->output_dir, error);

  g_autoptr(OpfOutput) output = opf_output_open(options->output, OPF_MODE_SHARED, error);
  if (!output)
    return FALSE;
  opf_cli_write_for_programs(options->as_json);
  if (options->as_json)
    opf_annotation_write_json(annotation, opf_output_stream(output));
  else
    opf_annotation_write_text(annotation, opf_output_stream(output));
  opf_cli_write_for_programs(FALSE);
  return opf_output_commit(output, error);
}

int opf_cli_annotate(int argc, char **argv)
{
  g_auto(Options) options = {0};
  g_autoptr(GError) error = NULL;
  g_autoptr(GOptionContext) context = make_context(&options);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);

  if (!paths || !check_options(&options, &error))
    return opf_cli_fail(error);
  g_autoptr(OpfFilter) filter =
      opf_cli_input_load(input, (const char *const *)paths, options.output, &error);
  if (!filter)
    return opf_cli_fail(error);

  expand_options(&options, input);
  g_auto(OpfAnnotation) annotation = {
      .profile = filter->profile,
      .events = opf_site_costs_for_events(filter, filter->query->event ? 1 : OPF_MAX_EVENTS, NULL,
                                          &error),
      .with_source = options.source || options.output_dir,
      .search = {(const char *const *)options.search_dirs, (const char *const *)options.mappings},
      .locator = opf_naming_locator(opf_cli_input_read_options(input)),
      .syntax = options.chosen_syntax,
  };
  if (!annotation.events || !choose(&annotation, &options, &error) ||
      !write_out(&annotation, &options, &error))
    return opf_cli_fail(error);
  return 0;
}
