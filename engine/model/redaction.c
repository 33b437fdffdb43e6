#include "model/redaction.h"

#include <fcntl.h>

#include "base/brief.h"
#include "base/redact.h"
#include "model/storage.h"

/* Where a command's words are looked up. */
typedef struct {
  const char *directory; /* or "" */
  GHashTable *programs;
} Place;

/* The modules' paths and their ends, such as "bin/app" and "app". They were files when they ran,
 * wherever that was. */
static GHashTable *list_programs(const OpfProfile *profile)
{
  GHashTable *programs = g_hash_table_new(g_str_hash, g_str_equal);

  for (OpfModuleId id = 0; id < profile->n_modules; id++) {
    const char *path = profile->modules[id].path;
    g_hash_table_add(programs, (char *)path);
    while ((path = strchr(path, '/')))
      g_hash_table_add(programs, (char *)++path);
  }
  return programs;
}

static gboolean names_file(const char *word, gpointer data)
{
  const Place *place = data;

  if (g_hash_table_contains(place->programs, g_str_has_prefix(word, "./") ? word + 2 : word))
    return TRUE;
  if (*word == '/')
    return opf_file_exists_at(AT_FDCWD, word);
  g_autofree char *path = g_build_filename(place->directory, word, NULL);
  return *place->directory && opf_file_exists_at(AT_FDCWD, path);
}

static char *redact_run(const OpfRun *run, GHashTable *programs)
{
  /* An attached run has the names of its processes there. */
  if (run->is_redacted || run->target == OPF_TARGET_PROCESSES)
    return g_strdup(run->command);
  return opf_redact_command_line(
      run->command, &(OpfCommandOrigin){NULL, names_file, &(Place){run->directory, programs}});
}

static OpfRun *redact_runs(const OpfProfile *profile, GHashTable *programs, OpfStringPool *strings)
{
  OpfRun *runs = g_memdup2(profile->runs, profile->n_runs * sizeof *runs);

  for (OpfRunId id = 0; id < profile->n_runs; id++) {
    g_autofree char *command = redact_run(&runs[id], programs);
    runs[id].command = opf_string_pool_intern_utf8(strings, command);
    runs[id].is_redacted = TRUE;
  }
  return runs;
}

static OpfProcess *redact_processes(const OpfProfile *profile, GHashTable *programs,
                                    OpfStringPool *strings)
{
  OpfProcess *processes = g_memdup2(profile->processes, profile->n_processes * sizeof *processes);

  for (OpfProcessId id = 0; id < profile->n_processes; id++) {
    OpfProcess *process = &processes[id];
    /* The recorder knew the process's own folder, and so knew better. */
    if (process->is_redacted)
      continue;
    Place place = {process->run == OPF_NONE ? "" : profile->runs[process->run].directory, programs};
    g_autofree char *command = opf_redact_command_line(
        process->command, &(OpfCommandOrigin){process->name, names_file, &place});
    process->command = opf_string_pool_intern_utf8(strings, command);
    process->is_redacted = TRUE;
  }
  return processes;
}

/* The window suggests a command as the title of a run that has no better name. */
static OpfLabel *redact_labels(const OpfProfile *profile, const OpfRun *runs,
                               OpfStringPool *strings)
{
  OpfLabel *labels = g_memdup2(profile->labels, profile->n_labels * sizeof *labels);

  for (guint32 i = 0; i < profile->n_labels && profile->n_runs > 0; i++) {
    g_autofree char *brief = opf_text_brief(profile->runs[0].command);
    g_autoptr(GString) title = g_string_new(labels[i].title);
    if (*brief && !g_string_replace(title, profile->runs[0].command, runs[0].command, 0))
      g_string_replace(title, brief, runs[0].command, 0);
    labels[i].title = opf_string_pool_intern_utf8(strings, title->str);
  }
  return labels;
}

/* A message may hold anything, such as a URL with a token. Names and groups are the program's fixed
 * words, like the names of its functions. */
static OpfSpan *redact_spans(const OpfProfile *profile, OpfStringPool *strings)
{
  OpfSpan *spans = g_memdup2(profile->spans, profile->n_spans * sizeof *spans);
  const char *left_out = opf_string_pool_intern(strings, "…");

  for (guint32 i = 0; i < profile->n_spans; i++)
    if (*spans[i].detail && (spans[i].kind == OPF_SPAN_MARK || spans[i].kind == OPF_SPAN_FRAME ||
                             spans[i].kind == OPF_SPAN_LOG))
      spans[i].detail = left_out;
  return spans;
}

/* The kernel hides where it was loaded. */
static OpfFrame *redact_frames(const OpfProfile *profile)
{
  OpfFrame *frames = g_memdup2(profile->frames, profile->n_frames * sizeof *frames);

  for (OpfFrameId id = 0; id < profile->n_frames; id++)
    if (profile->modules[frames[id].module].kind == OPF_MODULE_KERNEL)
      frames[id].address = OPF_NO_ADDRESS;
  return frames;
}

OpfProfile *opf_profile_redact(const OpfProfile *profile)
{
  g_autoptr(GHashTable) programs = list_programs(profile);
  g_autoptr(OpfStringPool) strings = opf_string_pool_new();
  g_autofree OpfRun *runs = redact_runs(profile, programs, strings);
  g_autofree OpfProcess *processes = redact_processes(profile, programs, strings);
  g_autofree OpfLabel *labels = redact_labels(profile, runs, strings);
  g_autofree OpfSpan *spans = redact_spans(profile, strings);
  g_autofree OpfFrame *frames = redact_frames(profile);
  const void *tables[OPF_N_TABLES] = {[OPF_TABLE_RUNS] = runs,
                                      [OPF_TABLE_FRAMES] = frames,
                                      [OPF_TABLE_PROCESSES] = processes,
                                      [OPF_TABLE_LABELS] = labels,
                                      [OPF_TABLE_SPANS] = spans};

  return opf_profile_with_tables(profile, tables, strings);
}
