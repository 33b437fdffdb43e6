#include "query/account/programs.h"

#include <string.h>

/* With this share of its CPU time in own code, a process is a program of the user's. */
#define LEAST_OWN_SHARE 0.02

typedef struct {
  double explained;
  double running, own, kernel, preempted;
} ProcessTimes;

static ProcessTimes *add_up_processes(const OpfRunAccount *account)
{
  const OpfProfile *profile = account->filter->profile;
  ProcessTimes *all = g_new0(ProcessTimes, profile->n_processes);

  for (OpfThreadId thread = 0; thread < profile->n_threads; thread++) {
    ProcessTimes *times = &all[profile->threads[thread].process];
    const double *parts = account->threads[thread + 1].parts;
    const OpfTimes *explained = &account->explained_by_thread[thread + 1];

    times->explained += explained->total - explained->parts[OPF_ACCOUNT_IDLE] -
                        explained->parts[OPF_ACCOUNT_WAITING];
    for (OpfAccountPart part = 0; part < OPF_ACCOUNT_WAITING; part++)
      times->running += parts[part];
    times->own += parts[OPF_ACCOUNT_OWN];
    times->kernel += parts[OPF_ACCOUNT_KERNEL];
    times->preempted += parts[OPF_ACCOUNT_PREEMPTED];
  }
  return all;
}

/* A fork that goes on under its parent's name is a part of the same program. */
static gboolean is_other_program(const OpfProfile *profile, OpfProcessId id,
                                 const ProcessTimes *times)
{
  const OpfProcess *process = &profile->processes[id];
  return process->parent != OPF_NONE && times->own < LEAST_OWN_SHARE * times->running &&
         !g_str_equal(process->name, profile->processes[process->parent].name);
}

/* Beside others, a process took more of the wall clock than its share of it. */
static double time_taken(const OpfRunAccount *account, OpfProcessId id, const ProcessTimes *times)
{
  const OpfFilter *filter = account->filter;
  const OpfProcess *process = &filter->profile->processes[id];
  double start = (double)MAX(MAX(process->start, filter->profile->start), filter->from);
  double end = (double)MIN(process->end ? process->end : filter->profile->end, filter->to);

  return MIN(MIN(end - start, times->running + times->preempted), account->run.total);
}

GArray *opf_long_programs(const OpfRunAccount *account, double least)
{
  const OpfProfile *profile = account->filter->profile;
  g_autofree ProcessTimes *all = add_up_processes(account);
  g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  GArray *found = g_array_new(FALSE, FALSE, sizeof(OpfProgramTime));

  for (OpfProcessId id = 0; id < profile->n_processes; id++) {
    const ProcessTimes *times = &all[id];
    if (!is_other_program(profile, id, times))
      continue;
    if (times->explained >= least) {
      OpfProgramTime single = {id, 1, time_taken(account, id, times)};
      if (times->kernel < times->running / 2)
        g_array_append_val(found, single);
      continue;
    }
    OpfProgramTime *group = g_hash_table_lookup(by_name, profile->processes[id].name);
    if (!group) {
      group = g_memdup2(&(OpfProgramTime){id}, sizeof *group);
      g_hash_table_insert(by_name, (gpointer)profile->processes[id].name, group);
    }
    group->n_processes++;
    group->time += times->explained;
    if (times->running > all[group->process].running)
      group->process = id;
  }

  GHashTableIter iter;
  gpointer group;
  g_hash_table_iter_init(&iter, by_name);
  while (g_hash_table_iter_next(&iter, NULL, &group))
    if (((const OpfProgramTime *)group)->time >= least)
      g_array_append_vals(found, group, 1);
  return found;
}

/* A timeline asks for a label in each row that it paints, so this is compiled once. */
static const GRegex *source_file_pattern(void)
{
  static GRegex *pattern;

  if (g_once_init_enter(&pattern))
    g_once_init_leave(
        &pattern,
        g_regex_new(
            "^(?![-.]\\w)(?:[\\w.+-]*/)*(\\w[\\w.+-]*\\.(?:c|cc|cpp|cxx|C|m|mm|cu|s|S|f|f90|rs|go|"
            "zig|d|hs|ml|java|kt|scala|swift|cs|vala|ts|js|py|rb|pl|sh|tex))$",
            0, 0, NULL));
  return pattern;
}

/* What a compiler's driver hands from one step to the next has a random name. */
static gboolean is_intermediate(const char *file)
{
  return g_pattern_match_simple("cc??????.s", file);
}

/* The names of the source files in a process's command, in their order. */
static GStrv find_source_files(const OpfProcess *process)
{
  g_autoptr(GStrvBuilder) files = g_strv_builder_new();
  g_auto(GStrv) words = NULL;

  if (!g_shell_parse_argv(process->command, NULL, &words, NULL))
    return g_strv_builder_end(files);
  for (char **word = words + 1; *word; word++) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(source_file_pattern(), *word, 0, &match))
      continue;
    g_autofree char *file = g_match_info_fetch(match, 1);
    if (!g_str_equal(file, process->name) && !is_intermediate(file))
      g_strv_builder_add(files, file);
  }
  return g_strv_builder_end(files);
}

static gboolean is_step_of_compiler(const OpfProcess *process)
{
  static const char *const steps[] = {"cc1", "cc1plus", "cc1obj", "cc1objplus", "f951",
                                      "d21", "go1",     "as",     NULL};
  return process->parent != OPF_NONE && g_strv_contains(steps, process->name);
}

char *opf_process_label(const OpfProfile *profile, OpfProcessId id)
{
  const OpfProcess *process = &profile->processes[id];
  g_auto(GStrv) files = find_source_files(process);

  if (files[0])
    return g_strjoin(" ", process->name, files[0], NULL);
  /* A brief step may end before its command is read, and the assembler's does not name the source.
   * The driver's does, if it compiles only one. */
  g_auto(GStrv) drivers =
      is_step_of_compiler(process) ? find_source_files(&profile->processes[process->parent]) : NULL;
  return drivers && g_strv_length(drivers) == 1 ? g_strjoin(" ", process->name, drivers[0], NULL)
                                                : g_strdup(process->name);
}
