/* The options as people read them: a command line and a file name. */
#include "recorder/options.h"

#include <string.h>

#include "base/text.h"
#include "recorder/option-table.h"

#define LONGEST_NAME 64

static char *format_number(double value)
{
  GString *number = g_string_new(NULL);
  if (value != 0)
    opf_text_append_number(number, value);
  return g_string_free(number, FALSE);
}

static char *format_pids(const OpfRecordOptions *options)
{
  gboolean attaches = opf_record_options_target(options) == OPF_TARGET_PROCESSES && options->pids;
  GString *pids = g_string_new(NULL);

  for (guint i = 0; attaches && i < options->pids->len; i++)
    g_string_append_printf(pids, i ? ",%u" : "%u", g_array_index(options->pids, guint32, i));
  return g_string_free(pids, FALSE);
}

static char *format_call_graph(const OpfRecordOptions *options)
{
  if (options->call_graph != OPF_CALL_GRAPH_DWARF)
    return g_strdup(options->call_graph == OPF_CALL_GRAPH_FRAME_POINTERS ? "fp" : "none");
  return options->stack_bytes ? g_strdup_printf("dwarf,%u", options->stack_bytes) : NULL;
}

static void add_allocations(GStrvBuilder *words, const char *name, guint64 mean)
{
  g_autofree char *word = mean == OPF_ALLOCATIONS_AUTOMATIC ? g_strdup(name)
                          : mean == OPF_ALLOCATIONS_ALL
                              ? g_strconcat(name, "=all", NULL)
                              : g_strdup_printf("%s=%" G_GUINT64_FORMAT, name, mean);
  if (mean)
    g_strv_builder_add(words, word);
}

static void add_option(GStrvBuilder *words, const OpfRecordOptions *options,
                       const OpfOption *option)
{
  const void *member = (const char *)options + option->offset;
  g_autofree char *name = option->words.letter ? g_strdup_printf("-%c", option->words.letter)
                                               : g_strconcat("--", option->words.name, NULL);
  g_autofree char *value = NULL;

  switch (option->kind) {
  case OPF_OPTION_FLAG:
  case OPF_OPTION_CHOICE:
    if (option->kind == OPF_OPTION_FLAG ? *(const gboolean *)member
                                        : *(const guint32 *)member == option->words.choice)
      g_strv_builder_add(words, name);
    break;
  case OPF_OPTION_NUMBER:
    value = format_number(*(const guint32 *)member);
    break;
  case OPF_OPTION_LARGE_NUMBER:
    value = format_number((double)*(const guint64 *)member);
    break;
  case OPF_OPTION_SECONDS:
  case OPF_OPTION_LONG_SECONDS:
    value = format_number(*(const double *)member);
    break;
  case OPF_OPTION_TEXT:
    value = g_strdup(*(char *const *)member);
    break;
  case OPF_OPTION_WORDS:
    for (char *const *word = *(char **const *)member; word && *word; word++)
      if (**word)
        g_strv_builder_add_many(words, name, *word, NULL);
    break;
  case OPF_OPTION_PIDS:
    value = format_pids(options);
    break;
  case OPF_OPTION_ALLOCATIONS:
    add_allocations(words, name, options->allocations);
    break;
  case OPF_OPTION_CALL_GRAPH:
    value = format_call_graph(options);
    break;
  }
  if (value && *value)
    g_strv_builder_add_many(words, name, value, NULL);
}

char *opf_record_options_to_command(const OpfRecordOptions *options)
{
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  guint taken = OPF_OPTION_MEASURING | (options->count_only ? 0 : OPF_OPTION_SAMPLING);

  g_strv_builder_add_many(words, "opflame-cli", options->count_only ? "stat" : "record", NULL);
  if (options->count_only && options->count_split != OPF_COUNT_TOTAL)
    g_strv_builder_add(words,
                       options->count_split == OPF_COUNT_PER_CPU ? "--per-cpu" : "--per-thread");
  for (gsize i = 0; i < opf_n_options; i++)
    if ((opf_options[i].uses & OPF_OPTION_ECHOED) && (opf_options[i].uses & taken))
      add_option(words, options, &opf_options[i]);
  if (options->command && options->command[0]) {
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)options->command);
  }

  g_auto(GStrv) argv = g_strv_builder_end(words);
  return opf_text_join_command((const char *const *)argv);
}

static char *target_name(const OpfRecordOptions *options)
{
  OpfTarget target = opf_record_options_target(options);
  char *name = NULL;

  if (target == OPF_TARGET_COMMAND && options->command && options->command[0])
    return g_path_get_basename(options->command[0]);
  if (target == OPF_TARGET_PROCESSES && options->pids && options->pids->len > 0 && !options->host) {
    g_autofree char *path =
        g_strdup_printf("/proc/%u/comm", g_array_index(options->pids, guint32, 0));
    if (g_file_get_contents(path, &name, NULL, NULL))
      return g_strchomp(name);
  }
  return g_strdup(target == OPF_TARGET_SYSTEM ? "system" : "process");
}

char *opf_record_options_default_name(const OpfRecordOptions *options)
{
  g_autofree char *name = target_name(options);
  g_autofree char *valid = g_utf8_make_valid(name, MIN((gssize)strlen(name), LONGEST_NAME));
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree char *moment = g_date_time_format(now, "%Y%m%d-%H%M%S");

  /* No hidden file, no option and nothing that a shell would need quoted. */
  for (char *at = valid; *at; at++)
    if ((guchar)*at < 0x80 && !g_ascii_isalnum(*at) && (at == valid || !strchr("+-._", *at)))
      *at = '_';
  return g_strdup_printf("%s-%s.opflame", valid, moment);
}

const char *opf_record_rank(void)
{
  static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                          "SLURM_PROCID"};

  for (gsize i = 0; i < G_N_ELEMENTS(variables); i++) {
    const char *rank = g_getenv(variables[i]);
    if (rank && g_ascii_string_to_unsigned(rank, 10, 0, G_MAXUINT32, NULL, NULL))
      return rank;
  }
  return NULL;
}
