#include "recorder/boot/compose.h"

#include "model/merger.h"
#include "query/filter/excerpt.h"
#include "recorder/boot/membership.h"
#include "recorder/boot/ordering.h"

#define RUN 0

static gboolean is_private(const OpfProcess *process, guint32 reader)
{
  guint32 person = opf_unit_person(process->unit);
  return opf_unit_without_mark(process->unit) != process->unit ||
         (person != OPF_NONE && person != reader);
}

typedef struct {
  const OpfProfile *profile;
  guint32 reader;
} Privacy;

static gboolean drop_private_stack(OpfEventId event, OpfSample *sample, gconstpointer data)
{
  const Privacy *privacy = data;
  const OpfProfile *profile = privacy->profile;

  if (sample->thread != OPF_NONE &&
      is_private(&profile->processes[profile->threads[sample->thread].process], privacy->reader))
    sample->stack = OPF_NONE;
  return TRUE;
}

/* The excerpt has none of the functions, programs and names of files that only those stacks had. */
static OpfProfile *without_private_stacks(const OpfProfile *sampled, guint32 reader, GError **error)
{
  g_autoptr(OpfProfile) edited =
      opf_profile_with_samples(sampled, drop_private_stack, &(Privacy){sampled, reader});
  g_autoptr(OpfFilter) all = opf_filter_new(edited, NULL, NULL, error);

  return all ? opf_excerpt_new(all, OPF_EXCERPT_WITHOUT_SOURCE, NULL, error) : NULL;
}

static void drop_private_commands(OpfBuilder *builder, guint32 reader)
{
  for (OpfProcessId id = 0; id < opf_builder_length(builder, OPF_TABLE_PROCESSES); id++) {
    OpfProcess process = *(const OpfProcess *)opf_builder_row(builder, OPF_TABLE_PROCESSES, id);
    if (is_private(&process, reader)) {
      process.command = "";
      process.unit = opf_unit_without_mark(process.unit);
      opf_builder_set(builder, OPF_TABLE_PROCESSES, id, &process);
    }
  }
}

/* A warning about a file is left out, as the file may be anybody's. */
static gboolean put_all_but_private_warnings(OpfMerger *merger, const OpfProfile *profile)
{
  g_autofree OpfWarning *warnings = g_new(OpfWarning, profile->n_warnings);
  OpfProfile rows = *profile;

  rows.warnings = warnings;
  rows.n_warnings = 0;
  for (guint32 i = 0; i < profile->n_warnings; i++)
    if (!strchr(profile->warnings[i].subject, '/'))
      warnings[rows.n_warnings++] = profile->warnings[i];
  return opf_merger_put_profile(merger, &rows);
}

static gboolean add_samples(OpfBuilder *builder, const OpfProfile *sampled, guint32 reader,
                            GError **error)
{
  g_autoptr(OpfProfile) kept = without_private_stacks(sampled, reader, error);
  if (!kept)
    return FALSE;

  const OpfRun *run = &kept->runs[RUN];
  g_autoptr(OpfMerger) merger = opf_merger_new(builder, (gint64)(run->clock_origin - run->start));
  if (!put_all_but_private_warnings(merger, kept) && !opf_merger_check_limits(merger, error))
    return FALSE;
  drop_private_commands(builder, reader);
  opf_builder_add(builder, OPF_TABLE_SPANS,
                  &(OpfSpan){run->clock_origin, run->clock_origin + (run->end - run->start), RUN,
                             OPF_NONE, OPF_NONE, OPF_SPAN_BOOT_STAGE, OPF_STAGE_RECORDING});
  return TRUE;
}

/* Makes the run reach from the kernel's start to the last of its spans. */
static void stretch_run(OpfBuilder *builder)
{
  OpfRun run = *(const OpfRun *)opf_builder_row(builder, OPF_TABLE_RUNS, RUN);

  run.start = run.clock_origin = 0;
  for (guint32 i = 0; i < opf_builder_length(builder, OPF_TABLE_SPANS); i++)
    run.end = MAX(run.end, ((const OpfSpan *)opf_builder_row(builder, OPF_TABLE_SPANS, i))->end);
  /* The wall clock may have been wrong until the boot set it. */
  run.date = (guint64)(g_get_real_time() - g_get_monotonic_time());
  opf_builder_set(builder, OPF_TABLE_RUNS, RUN, &run);
}

OpfProfile *opf_boot_compose(const OpfProfile *sampled, OpfBootHistory *history,
                             const char *problem, guint32 reader, GError **error)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();

  if (!sampled || sampled->n_runs == 0)
    opf_builder_add(builder, OPF_TABLE_RUNS,
                    &(OpfRun){.host = g_get_host_name(), .target = OPF_TARGET_SYSTEM});
  else if (!add_samples(builder, sampled, reader, error))
    return NULL;
  if (problem)
    opf_builder_add(builder, OPF_TABLE_WARNINGS, &(OpfWarning){"ended-early", problem});
  if (history)
    opf_boot_add_spans(builder, RUN, history);
  else
    opf_builder_warn(builder, NULL, "no-units");
  stretch_run(builder);
  return opf_builder_snapshot(builder);
}
