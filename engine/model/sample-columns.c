#include "model/storage.h"

#include <stdlib.h>
#include <string.h>

#define ITEM_SIZE(type, ...) sizeof(type),
#define PUSH(type, name, ...)                                                                      \
  OPF_COLUMN_PUSH(&columns[OPF_SAMPLE_COLUMN_##name], type, sample->name);
#define VIEW(type, name, ...) view.name = samples->columns[OPF_SAMPLE_COLUMN_##name].data;

static const gsize item_sizes[] = {OPF_SAMPLE_COLUMNS(ITEM_SIZE)};

void opf_sample_columns_add(OpfSampleColumns *samples, const OpfSample *sample)
{
  OpfColumn *columns = samples->columns;
  const guint64 *times = columns[OPF_SAMPLE_COLUMN_time].data;
  gsize length = columns[OPF_SAMPLE_COLUMN_time].length;

  if (samples->n_sorted == length && (length == 0 || times[length - 1] <= sample->time))
    samples->n_sorted++;
  OPF_SAMPLE_COLUMNS(PUSH)

  samples->totals.total_count += sample->count;
  samples->totals.total_weight += sample->weight;
  samples->totals.has_times |= sample->time != 0;
  samples->totals.has_threads |= sample->thread != OPF_NONE;
  if (sample->cpu != OPF_NO_CPU) {
    samples->totals.has_cpus = TRUE;
    samples->n_cpus = MAX(samples->n_cpus, sample->cpu + 1U);
  }
}

static int compare_by_time(const void *a, const void *b, void *data)
{
  const guint64 *times = data;
  guint32 left = *(const guint32 *)a, right = *(const guint32 *)b;

  if (times[left] != times[right])
    return times[left] < times[right] ? -1 : 1;
  return left < right ? -1 : left > right;
}

void opf_sample_columns_sort(OpfSampleColumns *samples)
{
  guint64 *times = samples->columns[OPF_SAMPLE_COLUMN_time].data;
  gsize length = samples->columns[OPF_SAMPLE_COLUMN_time].length;
  if (samples->n_sorted == length)
    return;

  /* Stragglers are recent as a rule, so only the rows after the earliest of them move. */
  guint64 earliest = G_MAXUINT64;
  for (gsize i = samples->n_sorted; i < length; i++)
    earliest = MIN(earliest, times[i]);
  gsize first = samples->n_sorted;
  while (first > 0 && times[first - 1] > earliest)
    first--;

  gsize n_moved = length - first;
  g_autofree guint32 *order = g_new(guint32, n_moved);
  for (gsize i = 0; i < n_moved; i++)
    order[i] = (guint32)i;
  qsort_r(order, n_moved, sizeof *order, compare_by_time, times + first);

  g_autofree char *unsorted = g_malloc_n(n_moved, sizeof(guint64));
  for (guint column = 0; column < OPF_N_SAMPLE_COLUMNS; column++) {
    gsize size = item_sizes[column];
    char *items = (char *)opf_column_edit(&samples->columns[column], size) + first * size;
    memcpy(unsorted, items, n_moved * size);
    for (gsize i = 0; i < n_moved; i++)
      memcpy(items + i * size, unsorted + order[i] * size, size);
  }
  samples->n_sorted = length;
}

OpfSampleColumns opf_sample_columns_share(const OpfSampleColumns *samples)
{
  OpfSampleColumns copy = *samples;
  for (guint column = 0; column < OPF_N_SAMPLE_COLUMNS; column++)
    copy.columns[column] = opf_column_share(&samples->columns[column]);
  return copy;
}

OpfSamples opf_sample_columns_view(const OpfSampleColumns *samples)
{
  OpfSamples view = samples->totals;
  view.length = samples->columns[OPF_SAMPLE_COLUMN_time].length;
  OPF_SAMPLE_COLUMNS(VIEW)
  return view;
}

void opf_sample_columns_clear(OpfSampleColumns *samples)
{
  for (guint column = 0; column < OPF_N_SAMPLE_COLUMNS; column++)
    opf_column_clear(&samples->columns[column]);
  *samples = (OpfSampleColumns){0};
}
