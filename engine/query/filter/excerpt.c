#include "query/filter/excerpt.h"

#include "model/merger.h"
#include "query/filter/prune.h"

typedef struct {
  const OpfFilter *filter;
  OpfExcerptFlags flags;
  GCancellable *cancellable;
  OpfBuilder *builder;
  OpfMerger *merger;
  OpfStackId *copied_stacks; /* NULL unless transforms change the stacks */
} Copy;

static void copy_tables(Copy *copy)
{
  const OpfProfile *profile = copy->filter->profile;
  gboolean without_source = (copy->flags & OPF_EXCERPT_WITHOUT_SOURCE) != 0;

  for (OpfTable table = 0; table < OPF_N_TABLES; table++) {
    if (without_source && (table == OPF_TABLE_CODE || table == OPF_TABLE_CODE_LINES))
      continue;
    for (guint32 i = 0; i < opf_profile_table_length(profile, table); i++) {
      OpfAnyRow row;
      memcpy(&row, opf_profile_row(profile, table, i), opf_schema(table)->row_size);
      if (table == OPF_TABLE_FILES && without_source) {
        row.file.text = NULL;
        row.file.flags &= ~OPF_FILE_CHANGED;
      }
      opf_merger_put_row(copy->merger, table, i, &row);
    }
  }
}

static void clip_runs(Copy *copy)
{
  const OpfFilter *filter = copy->filter;

  for (OpfRunId id = 0; id < filter->profile->n_runs; id++) {
    OpfRun run = filter->profile->runs[id];
    run.start = CLAMP(filter->from, run.start, run.end);
    if (run.clock_origin)
      run.clock_origin += run.start - filter->profile->runs[id].start;
    run.end = CLAMP(filter->to, run.start, run.end);
    opf_builder_set(copy->builder, OPF_TABLE_RUNS, id, &run);
  }
}

/* Turns an expanded stack back into a stack of frames. An inlined function adds no frame: it
 * replaces the last one with a frame that has the longer chain of locations. */
static OpfStackId add_transformed_stack(Copy *copy, const OpfExpandedStacks *stacks,
                                        const OpfExpandedStack *expanded)
{
  const OpfProfile *profile = stacks->profile;
  OpfLocation location = profile->locations[expanded->location];
  OpfFrame frame = profile->frames[expanded->frame];
  OpfStackId parent = copy->copied_stacks[expanded->parent];

  location.function = opf_merger_lookup(copy->merger, OPF_TABLE_FUNCTIONS, location.function);
  location.file = opf_merger_lookup(copy->merger, OPF_TABLE_FILES, location.file);
  location.inlined_into = OPF_NONE;
  if (opf_expanded_is_inlined(stacks, expanded)) {
    const OpfStack *outer = opf_builder_row(copy->builder, OPF_TABLE_STACKS, parent);
    const OpfFrame *outer_frame = opf_builder_row(copy->builder, OPF_TABLE_FRAMES, outer->frame);
    location.inlined_into = outer_frame->location;
    parent = outer->parent;
  }
  frame.module = opf_merger_lookup(copy->merger, OPF_TABLE_MODULES, frame.module);
  frame.location = opf_builder_add(copy->builder, OPF_TABLE_LOCATIONS, &location);
  return opf_builder_stack(copy->builder, parent,
                           opf_builder_add(copy->builder, OPF_TABLE_FRAMES, &frame));
}

static OpfStackId *transform_stacks(Copy *copy)
{
  const OpfExpandedStacks *stacks = copy->filter->stacks;

  copy->copied_stacks = g_new(OpfStackId, stacks->n_rows);
  copy->copied_stacks[OPF_ROOT] = OPF_NONE;
  for (guint32 expanded = OPF_ROOT + 1; expanded < stacks->n_rows; expanded++)
    copy->copied_stacks[expanded] = add_transformed_stack(copy, stacks, &stacks->rows[expanded]);
  return copy->copied_stacks;
}

static void copy_source(Copy *copy, const OpfFilter *filter, const OpfSource *source)
{
  OpfEventId event = opf_merger_lookup(copy->merger, OPF_TABLE_EVENTS, source->event);

  for (gsize i = source->first; i < source->end; i++) {
    if (!opf_filter_passes(filter, source, i))
      continue;
    OpfSample sample = opf_samples_get(source->samples, i);
    sample.stack = copy->copied_stacks
                       ? copy->copied_stacks[opf_expanded_of_stack(filter->stacks, sample.stack)]
                       : opf_merger_lookup(copy->merger, OPF_TABLE_STACKS, sample.stack);
    if (source->waits) {
      sample.weight = opf_filter_weight(filter, source, i);
      sample.time = opf_filter_wait_end(filter, source->samples, i);
    }
    opf_builder_add_sample(copy->builder, event, &sample);
  }
}

static gboolean copy_samples(Copy *copy, GError **error)
{
  const OpfFilter *asked = copy->filter;
  g_autoptr(OpfQuery) query = opf_query_copy(asked->query);

  if (copy->flags & OPF_EXCERPT_ONE_EVENT) {
    for (guint i = 0; i < asked->n_sources; i++)
      copy_source(copy, asked, &asked->sources[i]);
    return TRUE;
  }
  for (OpfEventId event = 0; event < asked->profile->n_events; event++) {
    opf_query_set_event(query, asked->profile->events[event].name);
    g_autoptr(OpfFilter) filter = opf_filter_new(asked->profile, query, copy->cancellable, error);
    if (!filter)
      return FALSE;
    if (filter->n_sources > 0 && filter->sources[0].event == event)
      copy_source(copy, filter, &filter->sources[0]);
  }
  return TRUE;
}

OpfProfile *opf_excerpt_new(const OpfFilter *filter, OpfExcerptFlags flags,
                            GCancellable *cancellable, GError **error)
{
  if (flags == 0 && opf_query_n_parts(filter->query) == 0)
    return opf_profile_ref(filter->profile);

  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfMerger) merger = opf_merger_new(builder, 0);
  Copy copy = {filter, flags, cancellable, builder, merger};

  copy_tables(&copy);
  if (filter->query->from > 0 || filter->query->to != OPF_TIME_END)
    clip_runs(&copy);
  G_GNUC_UNUSED g_autofree OpfStackId *copied_stacks =
      filter->query->transforms->len > 0 ? transform_stacks(&copy) : NULL;
  if (!copy_samples(&copy, error))
    return NULL;
  g_autoptr(OpfProfile) whole = opf_builder_snapshot(builder);
  return opf_prune(whole, filter);
}
