#include "account/wait-time.h"

#include "base/units.h"

#define LONG_WAIT (2 * OPF_NS_PER_MS)
/* Short waits are pooled for so long, or for longer while none of them has been looked at. */
#define POOL_TIME (50 * OPF_NS_PER_MS)
#define LONGEST_POOL_TIME OPF_NS_PER_SECOND
/* A pool is placed at its end, so it must not reach over a time this long without short waits. */
#define POOL_GAP (4 * OPF_NS_PER_MS)
#define PENDING_TIME (20 * OPF_NS_PER_MS)
/* Any waking takes some time. Less than this is no lack of a CPU. */
#define LEAST_DELAY (250 * (gint64)OPF_NS_PER_US)

void opf_wait_time_init(OpfWaitTime *waits, guint64 delay)
{
  *waits = (OpfWaitTime){.thread = OPF_NONE,
                         .cpu = OPF_NO_CPU,
                         .last_place = OPF_NONE,
                         .last_seen = OPF_NONE,
                         .explained_delay = (gint64)delay};
}

static void add_to(OpfWaitSum *total, OpfWaitSum sum)
{
  total->length += sum.length;
  total->count += sum.count;
}

/* Empties `sum`. */
static void emit(const OpfWaitTime *waits, const OpfWaitOutput *output, OpfStackId stack,
                 OpfWaitSum *sum, guint64 end, OpfSampleFlags flags)
{
  OpfSample sample = {.time = end,
                      .weight = (double)sum->length,
                      .stack = stack,
                      .thread = waits->thread,
                      .count = sum->count,
                      .cpu = waits->cpu,
                      .flags = flags};

  if (sum->length > 0)
    opf_builder_add_sample(output->builder, output->event, &sample);
  *sum = (OpfWaitSum){0};
}

static void emit_preempted(const OpfWaitTime *waits, const OpfWaitOutput *output, OpfStackId place,
                           OpfWaitSum *sum, guint64 end)
{
  if (sum->length > 0)
    emit(waits, output, opf_causes_plain_stack(output->causes, place, OPF_CAUSE_PREEMPTED), sum,
         end, OPF_SAMPLE_PREEMPTED);
}

static void emit_unseen(const OpfWaitTime *waits, const OpfWaitOutput *output, OpfWaitSum *sum,
                        guint64 end)
{
  if (sum->length > 0)
    emit(waits, output, opf_causes_plain_stack(output->causes, OPF_NONE, OPF_CAUSE_UNSEEN), sum,
         end, 0);
}

static void emit_pending(OpfWaitTime *waits, const OpfWaitOutput *output)
{
  if (waits->pending.stack == OPF_NONE)
    emit_unseen(waits, output, &waits->pending.own, waits->pending_end);
  else
    emit(waits, output, waits->pending.stack, &waits->pending.own, waits->pending_end, 0);
}

/* The pool stays if none of the waits that were looked at has a claim on it. */
static void share_pool(OpfWaitTime *waits, const OpfWaitOutput *output)
{
  guint64 claims = 0, end = waits->pooled_until;

  for (guint i = 0; i < waits->n_seen; i++)
    claims += waits->seen[i].claim;
  for (guint i = waits->n_seen; i-- > 0;) {
    OpfShortWait *wait = &waits->seen[i];
    if (wait->claim > 0) {
      double share = (double)wait->claim / (double)claims;
      OpfWaitSum part = {(guint64)((double)waits->pool.length * share),
                         (guint32)(waits->pool.count * share)};
      add_to(&wait->own, part);
      waits->pool = (OpfWaitSum){waits->pool.length - part.length, waits->pool.count - part.count};
      claims -= wait->claim;
      waits->last_seen = wait->stack;
    }
    guint64 length = wait->own.length;
    emit(waits, output, wait->stack, &wait->own, end, 0);
    end -= MIN(length, end - 1);
  }
  waits->n_seen = 0;
  guint64 before_unseen = end - MIN(waits->unseen.length, end - 1);
  emit_unseen(waits, output, &waits->unseen, end);
  /* So much can only have been taken out of the pool. */
  if (waits->preempted.length >= LONG_WAIT)
    emit_preempted(waits, output, waits->last_place, &waits->preempted, before_unseen);
  if (waits->pool.length == 0)
    waits->pooled_since = 0;
}

static void add_seen(OpfWaitTime *waits, const OpfWaitOutput *output, OpfShortWait wait)
{
  for (guint i = 0; i < waits->n_seen; i++) {
    if (waits->seen[i].stack == wait.stack) {
      add_to(&waits->seen[i].own, wait.own);
      waits->seen[i].claim += wait.claim;
      return;
    }
  }
  if (waits->n_seen == OPF_N_SHORT_WAITS)
    share_pool(waits, output);
  waits->seen[waits->n_seen++] = wait;
}

static void take_excess(OpfWaitTime *waits, OpfWaitSum *sum, guint64 most)
{
  guint64 part = MIN(waits->excess, MIN(sum->length, most));

  sum->length -= part;
  waits->excess -= part;
}

void opf_wait_time_shorten(OpfWaitTime *waits, guint64 excess)
{
  waits->excess += excess;
  take_excess(waits, &waits->pool, G_MAXUINT64);
  take_excess(waits, &waits->preempted, G_MAXUINT64);
}

static guint64 pooled_length(const OpfWaitTime *waits)
{
  guint64 length = waits->pool.length + waits->unseen.length + waits->preempted.length;

  for (guint i = 0; i < waits->n_seen; i++)
    length += waits->seen[i].own.length;
  return length;
}

void opf_wait_time_add_sleep(OpfWaitTime *waits, const OpfWaitOutput *output, OpfStackId place,
                             OpfStackId stack, gboolean is_sampled, OpfWaitSum sum, guint64 now)
{
  take_excess(waits, &sum, LONG_WAIT / 20);
  if (place != OPF_NONE)
    waits->last_place = place;
  if (sum.length >= (stack == OPF_NONE ? POOL_TIME : LONG_WAIT)) {
    emit_pending(waits, output);
    waits->pending = (OpfShortWait){stack, sum};
    waits->pending_end = now;
    waits->pending_place = place;
    return;
  }

  if (waits->pooled_since && now - sum.length >= waits->pooled_until + POOL_GAP &&
      pooled_length(waits) >= LONG_WAIT)
    share_pool(waits, output);
  waits->pooled_until = now;
  if (stack == OPF_NONE) {
    add_to(sum.length < LONG_WAIT ? &waits->pool : &waits->unseen, sum);
  } else {
    /* For each wait of this length that a look finds, so much of their time is missed. */
    guint64 missed = is_sampled ? OPF_LOOK_INTERVAL - MIN(sum.length, OPF_LOOK_INTERVAL) : 0;
    add_seen(waits, output,
             (OpfShortWait){stack, sum, is_sampled ? MAX(missed, OPF_LOOK_INTERVAL / 50) : 0});
  }
  if (waits->pooled_since == 0)
    waits->pooled_since = now;
  else if (now - waits->pooled_since >= POOL_TIME &&
           (waits->n_seen > 0 || waits->unseen.length > 0))
    share_pool(waits, output);
}

void opf_wait_time_add_glimpse(OpfWaitTime *waits, const OpfWaitOutput *output, OpfStackId stack)
{
  add_seen(waits, output, (OpfShortWait){stack, {0}, OPF_LOOK_INTERVAL});
}

void opf_wait_time_add_preemption(OpfWaitTime *waits, const OpfWaitOutput *output, OpfWaitSum sum,
                                  guint64 now)
{
  waits->explained_delay += (gint64)sum.length;
  take_excess(waits, &sum, LONG_WAIT / 20);
  add_to(&waits->preempted, sum);
  if (waits->preempted.length >= LONG_WAIT)
    emit_preempted(waits, output, waits->last_place, &waits->preempted, now);
}

void opf_wait_time_set_delay(OpfWaitTime *waits, const OpfWaitOutput *output, guint64 delay)
{
  gint64 late = (gint64)delay - waits->explained_delay;

  /* The two sums drift apart a little, and a preemption may have ended since the reading. */
  if (late < 0) {
    waits->explained_delay += late / 2;
    return;
  }
  waits->explained_delay += late;

  /* A look misses a long wait mostly because the thread had been woken already. */
  guint64 from_unseen = MIN((guint64)late, waits->unseen.length);
  late -= (gint64)from_unseen;
  waits->unseen.length -= from_unseen;
  waits->preempted.length += from_unseen;
  if (waits->unseen.length < waits->unseen.count * LONG_WAIT) {
    add_to(&waits->pool, waits->unseen);
    waits->unseen = (OpfWaitSum){0};
  }
  if (waits->pending.own.length > 0 && late >= LEAST_DELAY) {
    OpfWaitSum part = {MIN((guint64)late, waits->pending.own.length)};
    guint64 end = waits->pending_end;
    waits->pending.own.length -= part.length;
    waits->pending_end -= part.length;
    late -= (gint64)part.length;
    emit_preempted(waits, output, waits->pending_place, &part, end);
  }
  emit_pending(waits, output);

  guint64 from_pool = MIN((guint64)MAX(late, 0), waits->pool.length);
  gboolean never_seen_asleep = waits->last_seen == OPF_NONE && waits->n_seen == 0;
  if (from_pool >= LEAST_DELAY &&
      (never_seen_asleep || from_pool / MAX(waits->pool.count, 1) >= LEAST_DELAY / 5)) {
    waits->pool.length -= from_pool;
    waits->preempted.length += from_pool;
  }
}

void opf_wait_time_flush(OpfWaitTime *waits, const OpfWaitOutput *output, guint64 now,
                         gboolean is_last)
{
  if (is_last || now - waits->pending_end >= PENDING_TIME)
    emit_pending(waits, output);
  share_pool(waits, output);
  if (is_last || now - waits->pooled_since >= LONGEST_POOL_TIME) {
    if (waits->last_seen != OPF_NONE)
      emit(waits, output, waits->last_seen, &waits->pool, waits->pooled_until, 0);
    emit_unseen(waits, output, &waits->pool, waits->pooled_until);
    waits->pooled_since = 0;
  }
  emit_preempted(waits, output, waits->last_place, &waits->preempted, now);
}
