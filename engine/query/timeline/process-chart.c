#include "query/timeline/process-chart.h"

static int compare_starts(gconstpointer first, gconstpointer second, gpointer data)
{
  const OpfProcess *processes = data;
  guint64 a = processes[*(const OpfProcessId *)first].start;
  guint64 b = processes[*(const OpfProcessId *)second].start;
  return (a > b) - (a < b);
}

/* For each process, the rows that lie between its parent's row and its own. */
static guint32 *offsets_below_parents(const OpfProfile *profile)
{
  guint32 n = profile->n_processes, next_root = 0;
  g_autofree guint32 *sizes = g_new0(guint32, n);
  g_autofree guint32 *next_child = g_new0(guint32, n);
  g_autoptr(GArray) by_start = g_array_sized_new(FALSE, FALSE, sizeof(OpfProcessId), n);
  guint32 *offsets = g_new(guint32, n);

  for (OpfProcessId id = n; id-- > 0;) {
    sizes[id]++;
    if (profile->processes[id].parent != OPF_NONE)
      sizes[profile->processes[id].parent] += sizes[id];
  }
  for (OpfProcessId id = 0; id < n; id++)
    g_array_append_val(by_start, id);
  g_array_sort_with_data(by_start, compare_starts, (gpointer)profile->processes);
  for (guint32 i = 0; i < n; i++) {
    OpfProcessId id = g_array_index(by_start, OpfProcessId, i);
    OpfProcessId parent = profile->processes[id].parent;
    guint32 *next = parent == OPF_NONE ? &next_root : &next_child[parent];
    offsets[id] = *next;
    *next += sizes[id];
  }
  return offsets;
}

typedef struct {
  guint64 start, end;
} Stretch;

/* By run, and last for the profile: what was recorded. A boot is longer than its recording. */
static Stretch *find_recorded(const OpfProfile *profile)
{
  Stretch *recorded = g_new(Stretch, profile->n_runs + 1);

  for (OpfRunId run = 0; run < profile->n_runs; run++)
    recorded[run] = (Stretch){profile->runs[run].start, profile->runs[run].end};
  recorded[profile->n_runs] = (Stretch){profile->start, profile->end};
  OPF_FOR_EACH_SPAN (span, profile, OPF_SPAN_BOOT_STAGE) {
    if (g_str_equal(span->name, OPF_STAGE_RECORDING) && span->start >= recorded[span->run].start &&
        span->end <= recorded[span->run].end)
      recorded[span->run] = (Stretch){span->start, span->end};
  }
  return recorded;
}

static void set_lifetime(OpfChartRow *row, const OpfProfile *profile, const OpfProcess *process,
                         const Stretch *recorded)
{
  const Stretch *run = &recorded[MIN(process->run, profile->n_runs)];
  gboolean run_is_timed = run->end > run->start;
  guint64 first = run_is_timed ? run->start : profile->start;
  guint64 last = run_is_timed ? run->end : profile->end;

  row->start = CLAMP(process->start, first, last);
  row->end = process->end == 0 ? last : CLAMP(process->end, row->start, last);
}

static void attach_lanes(OpfProcessChart *chart, const guint32 *row_of)
{
  const OpfTracks *tracks = chart->tracks;

  for (guint32 i = 0; i < tracks->n_tracks; i++) {
    const OpfTrack *track = &tracks->tracks[i];
    OpfProcessId process = OPF_NONE;
    if (track->kind == OPF_TRACK_PROCESS)
      process = track->id;
    else if (track->kind == OPF_TRACK_THREAD && !track->nested)
      process = tracks->profile->threads[track->id].process;
    if (process != OPF_NONE && track->lanes[OPF_ACTIVITY_RUNNING].length > 0)
      chart->rows[row_of[process]].running = &track->lanes[OPF_ACTIVITY_RUNNING];
  }
}

static guint64 *find_load_starts(const OpfProfile *profile)
{
  g_autofree Stretch *left = find_recorded(profile);
  guint64 *starts = g_new(guint64, profile->n_loads);

  for (guint32 i = 0; i < profile->n_loads; i++) {
    OpfRunId run = MIN(profile->loads[i].run, profile->n_runs);
    starts[i] = left[run].start;
    left[run].start = MAX(left[run].start, profile->loads[i].time);
  }
  return starts;
}

OpfProcessChart *opf_process_chart_new(const OpfTracks *earlier, const OpfProfile *profile,
                                       OpfEventId event)
{
  OpfProcessChart *chart = g_new(OpfProcessChart, 1);
  g_autofree guint32 *row_of = offsets_below_parents(profile);
  g_autofree Stretch *recorded = find_recorded(profile);

  chart->tracks = opf_tracks_new_after(earlier, profile, event, FALSE);
  chart->n_rows = profile->n_processes;
  chart->rows = g_new(OpfChartRow, chart->n_rows);
  for (OpfProcessId id = 0; id < profile->n_processes; id++) {
    const OpfProcess *process = &profile->processes[id];
    OpfChartRow row = {.process = id, .parent = OPF_NONE};
    if (process->parent != OPF_NONE) {
      row.parent = row_of[process->parent];
      row.depth = chart->rows[row.parent].depth + 1;
      row_of[id] += row.parent + 1;
    }
    set_lifetime(&row, profile, process, recorded);
    chart->rows[row_of[id]] = row;
  }
  attach_lanes(chart, row_of);
  chart->load_starts = find_load_starts(profile);
  return chart;
}

void opf_process_chart_free(OpfProcessChart *chart)
{
  opf_tracks_unref(chart->tracks);
  g_free(chart->rows);
  g_free(chart->load_starts);
  g_free(chart);
}
