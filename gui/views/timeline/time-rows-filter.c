/* Between the rows and the range, and the query. */
#include "views/timeline/time-rows-private.h"

gboolean opf_time_rows_get_range(OpfTimeRows *self, guint64 *from, guint64 *to)
{
  const OpfQuery *query = opf_state_get_query(self->state);

  if (self->is_marking) {
    *from = MIN(self->anchor_time, self->cursor_time);
    *to = MAX(self->anchor_time, self->cursor_time);
    return TRUE;
  }
  *from = query->from;
  *to = MAX(*from, MIN(query->to, (guint64)gtk_adjustment_get_upper(self->times)));
  return query->from > 0 || query->to != OPF_TIME_END;
}

void opf_time_rows_set_range(OpfTimeRows *self, guint64 from, guint64 to)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  query->from = from;
  query->to = to;
  /* What the user marks here is in view already. */
  if (to != OPF_TIME_END) {
    self->known_from = from;
    self->known_to = to;
  }
  opf_state_set_query(self->state, query);
}

void opf_time_rows_apply_mark(OpfTimeRows *self)
{
  guint64 from, to;

  if (!self->is_marking)
    return;
  opf_time_rows_get_range(self, &from, &to);
  self->is_marking = FALSE;
  if (from < to)
    opf_time_rows_set_range(self, from, to);
  gtk_widget_queue_draw(self->canvas);
}

void opf_time_rows_note_picks(OpfTimeRows *self)
{
  const OpfProfile *profile = self->profile;
  const GArray *threads = opf_state_get_query(self->state)->sets[OPF_SET_THREADS];

  g_free(self->picked_processes);
  self->picked_processes = g_new0(guint8, profile ? profile->n_processes : 0);
  for (guint i = 0; profile && i < threads->len; i++) {
    OpfThreadId thread = g_array_index(threads, guint32, i);
    if (thread < profile->n_threads && profile->threads[thread].process != OPF_NONE)
      self->picked_processes[profile->threads[thread].process] = TRUE;
  }
}

static OpfSet set_of(OpfTimeRowInfo info)
{
  return info.kind == OPF_TRACK_CPU ? OPF_SET_CPUS : OPF_SET_THREADS;
}

static gboolean is_filtered(OpfTimeRows *self, OpfTimeRowInfo info)
{
  return info.kind != OPF_TRACK_ALL &&
         opf_state_get_query(self->state)->sets[set_of(info)]->len > 0;
}

gboolean opf_time_rows_is_picked(OpfTimeRows *self, guint32 row)
{
  OpfTimeRowInfo info = self->rows->info(self->owner, row);

  if (!is_filtered(self, info))
    return FALSE;
  if (info.kind == OPF_TRACK_PROCESS)
    return self->picked_processes[info.id];
  return opf_query_allows(opf_state_get_query(self->state), set_of(info), info.id);
}

gboolean opf_time_rows_is_left_out(OpfTimeRows *self, guint32 row)
{
  return is_filtered(self, self->rows->info(self->owner, row)) &&
         !opf_time_rows_is_picked(self, row);
}

/* Sets the flags of the threads or CPUs that rows `first` to `last` stand for. */
static void flag_rows(OpfTimeRows *self, guint32 first, guint32 last, guint8 *flags, guint8 value)
{
  const OpfProfile *profile = self->profile;
  g_autofree guint8 *processes = g_new0(guint8, profile->n_processes);

  for (guint32 row = first; row <= last; row++) {
    OpfTimeRowInfo info = self->rows->info(self->owner, row);
    if (info.kind == OPF_TRACK_PROCESS)
      processes[info.id] = TRUE;
    else if (info.kind != OPF_TRACK_ALL)
      flags[info.id] = value;
  }
  for (OpfThreadId thread = 0; thread < profile->n_threads; thread++)
    if (profile->threads[thread].process != OPF_NONE && processes[profile->threads[thread].process])
      flags[thread] = value;
}

void opf_time_rows_pick(OpfTimeRows *self, guint32 row, OpfPick how)
{
  OpfTimeRowInfo info = self->rows->info(self->owner, row);
  if (info.kind == OPF_TRACK_ALL)
    return;

  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));
  g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(guint32));
  OpfSet set = set_of(info);
  guint32 n_ids = MAX(self->profile->n_cpus, self->profile->n_threads);
  g_autofree guint8 *flags = g_new0(guint8, n_ids);

  for (guint i = 0; how == OPF_PICK_TOGGLE && i < query->sets[set]->len; i++)
    if (g_array_index(query->sets[set], guint32, i) < n_ids)
      flags[g_array_index(query->sets[set], guint32, i)] = TRUE;
  if (how != OPF_PICK_RANGE)
    self->anchor_row = row;
  flag_rows(self, MIN(row, self->anchor_row), MAX(row, self->anchor_row), flags,
            how != OPF_PICK_TOGGLE || !opf_time_rows_is_picked(self, row));
  for (guint32 id = 0; id < n_ids; id++)
    if (flags[id])
      g_array_append_val(ids, id);

  opf_query_set_ids(query, set, (const guint32 *)ids->data, ids->len);
  /* Picking the only picked row again lets go of it. */
  if (how == OPF_PICK_ALONE && opf_query_equal(query, opf_state_get_query(self->state)))
    opf_query_set_ids(query, set, NULL, 0);
  opf_state_set_query(self->state, query);
}

gboolean opf_time_rows_clear_filter(OpfTimeRows *self)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  query->from = 0;
  query->to = OPF_TIME_END;
  opf_query_set_ids(query, OPF_SET_THREADS, NULL, 0);
  opf_query_set_ids(query, OPF_SET_CPUS, NULL, 0);
  if (opf_query_equal(query, opf_state_get_query(self->state)))
    return FALSE;
  opf_state_set_query(self->state, query);
  return TRUE;
}
