/* The options as people read them: a command line and a file name. */
#include "recorder/options.h"

#include <string.h>

#include "base/text.h"

#define LONGEST_NAME 64

static void add_number(GStrvBuilder *words, const char *option, double value)
{
  if (value == 0)
    return;
  g_autoptr(GString) number = g_string_new(NULL);
  opf_text_append_number(number, value);
  g_strv_builder_add_many(words, option, number->str, NULL);
}

static void add_text(GStrvBuilder *words, const char *option, const char *value)
{
  if (value && *value)
    g_strv_builder_add_many(words, option, value, NULL);
}

static void add_flag(GStrvBuilder *words, const char *option, gboolean is_set)
{
  if (is_set)
    g_strv_builder_add(words, option);
}

static void add_sampling(GStrvBuilder *words, const OpfRecordOptions *options)
{
  g_autofree char *dwarf =
      options->stack_bytes ? g_strdup_printf("dwarf,%u", options->stack_bytes) : NULL;
  const char *const modes[] = {dwarf, "fp", "none"};

  add_number(words, "-F", (double)options->frequency);
  add_number(words, "-c", (double)options->period);
  add_flag(words, "--off-cpu", options->off_cpu);
  add_text(words, "--call-graph", modes[MIN(options->call_graph, OPF_CALL_GRAPH_NONE)]);
  add_number(words, "--max-depth", options->max_depth);
  add_number(words, "--ring-size", options->ring_kib);
  add_number(words, "--wakeup", options->wakeup_kib);
  add_text(words, "--vmlinux", options->vmlinux);
  for (gsize i = 0; options->debug_dirs && options->debug_dirs[i]; i++)
    add_text(words, "--debug-dir", options->debug_dirs[i]);
  add_flag(words, "--idle", options->include_idle);
  add_flag(words, "--jit", options->jit_options);
}

static void add_target(GStrvBuilder *words, const OpfRecordOptions *options)
{
  OpfTarget target = opf_record_options_target(options);
  g_autoptr(GString) pids = g_string_new(NULL);

  for (guint i = 0; target == OPF_TARGET_PROCESSES && options->pids && i < options->pids->len; i++)
    g_string_append_printf(pids, i ? ",%u" : "%u", g_array_index(options->pids, guint32, i));
  add_number(words, "--duration", options->duration);
  add_number(words, "--delay", options->delay);
  add_text(words, "-C", options->cpus);
  add_text(words, "-p", pids->str);
  add_flag(words, "-a", target == OPF_TARGET_SYSTEM);
  if (options->command && options->command[0]) {
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)options->command);
  }
}

char *opf_record_options_to_command(const OpfRecordOptions *options)
{
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();

  g_strv_builder_add_many(words, "opflame-cli", options->count_only ? "stat" : "record", NULL);
  for (gsize i = 0; options->events && options->events[i]; i++)
    add_text(words, "-e", options->events[i]);
  if (options->count_only) {
    add_flag(words, "--per-thread", options->count_split == OPF_COUNT_PER_THREAD);
    add_flag(words, "--per-cpu", options->count_split == OPF_COUNT_PER_CPU);
  } else {
    add_sampling(words, options);
  }
  add_flag(words, "--kernel", options->kernel == OPF_KERNEL_REQUIRED);
  add_flag(words, "--no-kernel", options->kernel == OPF_KERNEL_NEVER);
  add_target(words, options);

  g_auto(GStrv) argv = g_strv_builder_end(words);
  return opf_text_join_command((const char *const *)argv);
}

static char *target_name(const OpfRecordOptions *options)
{
  OpfTarget target = opf_record_options_target(options);
  char *name = NULL;

  if (target == OPF_TARGET_COMMAND && options->command && options->command[0])
    return g_path_get_basename(options->command[0]);
  if (target == OPF_TARGET_PROCESSES && options->pids && options->pids->len > 0) {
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
