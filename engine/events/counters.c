#include "events/counters.h"

#include <math.h>
#include <string.h>

#include "base/message.h"
#include "events/metrics.h"

/* A recorder reads every counter in every scope. A table far emptier than that is from a damaged
 * file, and would take memory out of all proportion. */
#define MOST_CELLS_PER_ROW 64
/* Runs of one duration differ by less than this. */
#define WHOLE_RUN_SHARE 0.75

const char *const opf_counter_state_names[] = {
    [OPF_COUNTER_COUNTED] = "counted",
    [OPF_COUNTER_NOT_SUPPORTED] = "not supported",
    [OPF_COUNTER_NOT_COUNTED] = "not counted",
};

/* Welford's running mean and variance. */
typedef struct {
  guint count;
  double mean, squares;
} Series;

/* A row of the profile, with the scope and the figure that it adds to. */
typedef struct {
  guint scope, figure;
  const OpfCounter *row;
} Reading;

typedef struct {
  const OpfProfile *profile;
  OpfRunId cut_run;
  GArray *blanks;   /* OpfCounterFigure, one for each name */
  GArray *scopes;   /* OpfCounterScope; the first is the total */
  GArray *readings; /* Reading */
} Table;

static void series_add(Series *series, double value)
{
  double step = value - series->mean;
  series->mean += step / ++series->count;
  series->squares += step * (value - series->mean);
}

static OpfSpread series_spread(const Series *series)
{
  return (OpfSpread){series->mean,
                     series->count > 1 ? sqrt(series->squares / (series->count - 1)) : 0};
}

/* Splits a unit such as "0.5 Joules" into its factor and its name. */
static double unit_factor(const char *unit, const char **name)
{
  char *end;
  double factor = g_ascii_strtod(unit, &end);
  gboolean has_factor = end > unit && *end == ' ' && factor > 0 && factor < (double)G_MAXUINT64;
  *name = has_factor ? end + 1 : unit;
  return has_factor ? factor : 1;
}

/* The number that `key` has in `numbers`, or else the next free one. It takes the key. */
static guint number_of(GHashTable *numbers, char *key)
{
  gpointer number;
  if (!g_hash_table_lookup_extended(numbers, key, NULL, &number))
    number = GUINT_TO_POINTER(g_hash_table_size(numbers));
  g_hash_table_insert(numbers, key, number);
  return GPOINTER_TO_UINT(number);
}

static GHashTable *numbers_new(void)
{
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* For each thread, how many of its name came before it in its run. Ids differ between runs, so
 * this is what matches threads. */
static guint *rank_threads(const OpfProfile *profile)
{
  guint *ranks = g_new(guint, profile->n_threads + 1);
  g_autoptr(GHashTable) seen = numbers_new();
  for (OpfThreadId i = 0; i < profile->n_threads; i++) {
    const OpfThread *thread = &profile->threads[i];
    char *key = g_strdup_printf("%u %s", profile->processes[thread->process].run, thread->name);
    ranks[i] = GPOINTER_TO_UINT(g_hash_table_lookup(seen, key));
    g_hash_table_insert(seen, key, GUINT_TO_POINTER(ranks[i] + 1));
  }
  return ranks;
}

static void collect(Table *table)
{
  const OpfProfile *profile = table->profile;
  g_autoptr(GHashTable) names = numbers_new();
  g_autoptr(GHashTable) scopes = numbers_new();
  g_autofree guint *ranks = rank_threads(profile);
  number_of(scopes, g_strdup_printf("%u", OPF_NO_CPU));
  g_array_append_vals(table->scopes, &(OpfCounterScope){.cpu = OPF_NO_CPU}, 1);

  for (guint32 i = 0; i < profile->n_counters; i++) {
    const OpfCounter *row = &profile->counters[i];
    if (row->run == table->cut_run && row->run != OPF_NONE)
      continue;
    const OpfThread *thread = row->thread == OPF_NONE ? NULL : &profile->threads[row->thread];
    char *key = thread ? g_strdup_printf("%u %s", ranks[row->thread], thread->name)
                       : g_strdup_printf("%u", row->cpu);
    Reading reading = {number_of(scopes, key), number_of(names, g_strdup(row->name)), row};
    if (reading.scope == table->scopes->len) {
      OpfCounterScope scope = {thread, thread ? OPF_NO_CPU : row->cpu};
      g_array_append_val(table->scopes, scope);
    }
    if (reading.figure == table->blanks->len) {
      OpfCounterFigure blank = {row->name, .state = OPF_COUNTER_NOT_COUNTED, .problem = ""};
      unit_factor(row->unit, &blank.unit);
      g_array_append_val(table->blanks, blank);
    }
    g_array_append_val(table->readings, reading);
  }
}

static int compare_numbers(guint a, guint b)
{
  return (a > b) - (a < b);
}

static int compare_cells(const Reading *a, const Reading *b)
{
  return a->scope != b->scope ? compare_numbers(a->scope, b->scope)
                              : compare_numbers(a->figure, b->figure);
}

static int compare_readings(const void *a, const void *b)
{
  int order = compare_cells(a, b);
  return order ? order
               : compare_numbers(((const Reading *)a)->row->run, ((const Reading *)b)->row->run);
}

/* An attached process may sleep throughout, and then 0 is true. A command always runs. */
static gboolean has_value(const OpfCounter *row, const OpfProfile *profile)
{
  gboolean of_command =
      row->run < profile->n_runs && profile->runs[row->run].target == OPF_TARGET_COMMAND;
  return !*row->problem &&
         (row->time_running > 0 || (row->time_enabled == 0 && (row->value > 0 || !of_command)));
}

static double scaled_value(const OpfCounter *row)
{
  const char *unit;
  double value = (double)row->value * unit_factor(row->unit, &unit);
  gboolean took_turns = row->time_running < row->time_enabled;
  return took_turns ? value * (double)row->time_enabled / (double)row->time_running : value;
}

/* `readings` are those of one figure, by run. A run without a value is left out of the mean. */
static void fill_figure(OpfCounterFigure *figure, const Reading *readings, guint count,
                        const OpfProfile *profile)
{
  Series series = {0};
  double sum = 0, enabled = 0, running = 0;
  gboolean run_has_value = FALSE;
  for (guint i = 0; i < count; i++) {
    const OpfCounter *row = readings[i].row;
    if (*row->problem)
      figure->problem = row->problem;
    enabled += (double)row->time_enabled;
    running += (double)MIN(row->time_running, row->time_enabled);
    if (has_value(row, profile)) {
      sum += scaled_value(row);
      run_has_value = TRUE;
    }
    if (run_has_value && (i + 1 == count || readings[i + 1].row->run != row->run)) {
      series_add(&series, sum);
      sum = 0;
      run_has_value = FALSE;
    }
  }

  if (series.count > 0) {
    figure->state = OPF_COUNTER_COUNTED;
    figure->problem = "";
    figure->value = series_spread(&series);
    figure->counted = enabled > 0 ? running / enabled : 1;
  } else if (*figure->problem) {
    figure->state = OPF_COUNTER_NOT_SUPPORTED;
  } else {
    figure->problem = enabled > 0 ? OPF_MESSAGE("counters-taken") : OPF_MESSAGE("never-ran");
  }
}

static void fill_scopes(Table *table)
{
  g_array_sort(table->readings, compare_readings);
  const Reading *readings = (const Reading *)(gpointer)table->readings->data;
  guint next = 0;
  for (guint i = 0; i < table->scopes->len; i++) {
    OpfCounterScope *scope = &g_array_index(table->scopes, OpfCounterScope, i);
    scope->figures = g_array_copy(table->blanks);
    while (next < table->readings->len && readings[next].scope == i) {
      guint first = next;
      while (next < table->readings->len && compare_cells(&readings[first], &readings[next]) == 0)
        next++;
      fill_figure(&g_array_index(scope->figures, OpfCounterFigure, readings[first].figure),
                  &readings[first], next - first, table->profile);
    }
  }
}

static double elapsed_of(const OpfRun *run)
{
  return run->end > run->start ? (double)(run->end - run->start) : 0;
}

/* Stopping a series of repeats leaves a part of a run, which would spoil the mean. Runs that end
 * after a duration are all stopped, and there the length tells. */
OpfRunId opf_find_cut_run(const OpfProfile *profile)
{
  if (profile->n_runs < 2)
    return OPF_NONE;
  const OpfRun *last = &profile->runs[profile->n_runs - 1], *before = last - 1;
  gboolean is_repeat = !*last->rank && g_str_equal(last->command, before->command);
  gboolean was_ended = opf_run_is_cut(last) || last->outcome == OPF_OUTCOME_KILLED;
  gboolean is_unlike = before->outcome == OPF_OUTCOME_EXITED ||
                       elapsed_of(last) < WHOLE_RUN_SHARE * elapsed_of(before);
  return is_repeat && was_ended && is_unlike ? profile->n_runs - 1 : OPF_NONE;
}

/* Runs without counters are left out, unless no run has any. Returns whether the whole system was
 * counted. */
static gboolean sum_times(OpfCounterSummary *summary)
{
  const OpfProfile *profile = summary->profile;
  g_autofree gboolean *counted = g_new0(gboolean, profile->n_runs + 1);
  for (guint32 i = 0; i < profile->n_counters; i++)
    if (profile->counters[i].run < profile->n_runs)
      counted[profile->counters[i].run] = TRUE;

  Series elapsed = {0}, paused = {0}, user = {0}, system = {0};
  gboolean whole_system = FALSE;
  for (OpfRunId i = 0; i < profile->n_runs; i++) {
    const OpfRun *run = &profile->runs[i];
    if ((!counted[i] && profile->n_counters > 0) || i == summary->cut_run)
      continue;
    series_add(&elapsed, elapsed_of(run));
    series_add(&paused, (double)opf_profile_paused_time(profile, i));
    if (run->user_time > 0 || run->system_time > 0) {
      series_add(&user, (double)run->user_time);
      series_add(&system, (double)run->system_time);
    }
    whole_system |= run->target == OPF_TARGET_SYSTEM;
  }
  summary->n_runs = elapsed.count;
  summary->elapsed = series_spread(&elapsed);
  summary->paused = series_spread(&paused).mean;
  summary->user = series_spread(&user);
  summary->system = series_spread(&system);
  summary->has_cpu_times = user.count > 0;
  return whole_system;
}

/* A counter's name does not show that the kernel was left out of a whole run. A run that only
 * counts has a warning, and in one that samples, cpu-migrations was refused. */
static gboolean was_kernel_left_out(const OpfProfile *profile)
{
  if (opf_profile_has_warning(profile, "user-space-only"))
    return TRUE;
  for (guint32 i = 0; i < profile->n_counters; i++)
    if (g_str_equal(profile->counters[i].problem, OPF_MESSAGE("needs-kernel-grant")))
      return TRUE;
  return FALSE;
}

static void clear_scope(gpointer scope)
{
  g_array_unref(((OpfCounterScope *)scope)->figures);
  g_array_unref(((OpfCounterScope *)scope)->metrics);
}

static GArray *scopes_new(void)
{
  GArray *scopes = g_array_new(FALSE, FALSE, sizeof(OpfCounterScope));
  g_array_set_clear_func(scopes, clear_scope);
  return scopes;
}

static gboolean has_any_count(const OpfCounterScope *scope)
{
  for (guint i = 0; i < scope->figures->len; i++)
    if (g_array_index(scope->figures, OpfCounterFigure, i).value.mean > 0)
      return TRUE;
  return FALSE;
}

static int compare_cpus(const void *a, const void *b)
{
  return compare_numbers(((const OpfCounterScope *)a)->cpu, ((const OpfCounterScope *)b)->cpu);
}

static int compare_threads(const void *a, const void *b)
{
  return compare_numbers(((const OpfCounterScope *)a)->thread->tid,
                         ((const OpfCounterScope *)b)->thread->tid);
}

OpfCounterSummary *opf_counter_summary_new(const OpfProfile *profile)
{
  g_autoptr(GArray) blanks = g_array_new(FALSE, FALSE, sizeof(OpfCounterFigure));
  g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(OpfCounterScope));
  g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(Reading));
  Table table = {profile, opf_find_cut_run(profile), blanks, scopes, readings};
  collect(&table);
  if ((guint64)scopes->len * blanks->len > (guint64)readings->len * MOST_CELLS_PER_ROW)
    g_array_set_size(scopes, 1);
  fill_scopes(&table);

  OpfCounterSummary *summary = g_new0(OpfCounterSummary, 1);
  summary->profile = opf_profile_ref(profile);
  summary->cut_run = table.cut_run;
  summary->threads = scopes_new();
  summary->cpus = scopes_new();
  gboolean whole_system = sum_times(summary);
  /* The clocks of a whole system tick on idle CPUs too, so they tell nothing about its use. */
  double elapsed = whole_system ? 0 : MAX(summary->elapsed.mean - summary->paused, 0);
  gboolean without_kernel = was_kernel_left_out(profile);
  for (guint i = 0; i < scopes->len; i++) {
    OpfCounterScope scope = g_array_index(scopes, OpfCounterScope, i);
    scope.metrics = opf_metrics_derive(scope.figures, elapsed, without_kernel);
    if (i == 0)
      summary->total = scope;
    else if (whole_system && scope.thread && !has_any_count(&scope))
      clear_scope(&scope); /* most of a system's threads sleep throughout */
    else
      g_array_append_val(scope.thread ? summary->threads : summary->cpus, scope);
  }
  g_array_sort(summary->threads, compare_threads);
  g_array_sort(summary->cpus, compare_cpus);
  return summary;
}

void opf_counter_summary_free(OpfCounterSummary *summary)
{
  clear_scope(&summary->total);
  g_array_unref(summary->threads);
  g_array_unref(summary->cpus);
  opf_profile_unref(summary->profile);
  g_free(summary);
}

const OpfMetric *opf_counter_scope_metric(const OpfCounterScope *scope, const char *key)
{
  for (guint i = 0; i < scope->metrics->len; i++)
    if (g_str_equal(g_array_index(scope->metrics, OpfMetric, i).key, key))
      return &g_array_index(scope->metrics, OpfMetric, i);
  return NULL;
}
