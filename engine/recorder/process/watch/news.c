#include "recorder/process/watch/news.h"

#include "base/limits.h"
#include "recorder/process/proc.h"

/* If the main thread stands still for seconds, the kernel is left to drop what comes. */
#define LARGEST_QUEUE (256 * OPF_MIB)

static void free_thread(gpointer thread)
{
  g_free(((OpfWatched *)thread)->last_fifo);
  g_free(thread);
}

void opf_news_init(OpfNewsQueue *queue, OpfRings *rings, const OpfPerfDecoder *decoder)
{
  *queue = (OpfNewsQueue){rings, decoder, g_array_new(FALSE, FALSE, sizeof(OpfNews)),
                          .threads = g_ptr_array_new_with_free_func(free_thread),
                          .listed = g_ptr_array_new()};
}

void opf_news_item_clear(const OpfNews *item)
{
  if (item->kind == OPF_NEWS_WAIT || item->kind == OPF_NEWS_GLIMPSE)
    opf_look_free(item->look);
  else if (item->kind == OPF_NEWS_SUMS)
    g_free(item->sums);
}

void opf_news_clear(OpfNewsQueue *queue)
{
  for (guint i = 0; i < queue->items->len; i++)
    opf_news_item_clear(&g_array_index(queue->items, OpfNews, i));
  g_array_unref(queue->items);
  g_ptr_array_unref(queue->threads);
  g_ptr_array_unref(queue->listed);
  opf_id_map_clear(&queue->indexes);
}

OpfWatched *opf_news_thread(OpfNewsQueue *queue, guint32 pid, guint32 tid)
{
  guint32 index = opf_id_map_get(&queue->indexes, tid);

  if (index == OPF_NONE) {
    opf_id_map_set(&queue->indexes, tid, index = queue->threads->len);
    g_ptr_array_add(queue->threads,
                    g_memdup2(&(OpfWatched){.sums_read_at = queue->until}, sizeof(OpfWatched)));
  }
  OpfWatched *thread = queue->threads->pdata[index];
  thread->pid = pid;
  thread->tid = tid;
  return thread;
}

void opf_news_list(OpfNewsQueue *queue, OpfWatched *thread)
{
  if (!thread->is_listed)
    g_ptr_array_add(queue->listed, thread);
  thread->is_listed = TRUE;
}

static void push(OpfNewsQueue *queue, const OpfNews *item)
{
  g_array_append_vals(queue->items, item, 1);
  queue->size += sizeof *item;
}

static void follow_switch(OpfNewsQueue *queue, const OpfPerfRecord *record, OpfSwitch kind)
{
  OpfWatched *thread = opf_news_thread(queue, record->pid, record->tid);

  queue->has_waits |= thread->asleep_since || kind == OPF_SWITCH_TO_SLEEP;
  if (thread->asleep_since) {
    thread->n_wakings++;
    thread->last_wait_length = record->time - thread->asleep_since;
    thread->woke_from_long_wait |= thread->last_wait_length >= OPF_LOOK_INTERVAL;
    opf_news_list(queue, thread);
  }
  thread->asleep_since = kind == OPF_SWITCH_TO_SLEEP ? record->time : 0;
  thread->running_since = kind == OPF_SWITCH_IN ? record->time : 0;
  if (thread->asleep_since) {
    thread->was_looked_at = FALSE;
    thread->n_refusals = 0;
    thread->holder_address = 0;
  }
  if (kind == OPF_SWITCH_PREEMPTED) {
    queue->preempted_at = record->time;
    queue->preempted_on = record->cpu;
  } else {
    opf_news_list(queue, thread);
  }
}

static void take_record(const OpfPerfRecord *record, gpointer data)
{
  OpfNewsQueue *queue = data;
  OpfNews item = {record->time, record->pid, record->tid, record->cpu, OPF_NEWS_SWITCH};

  if (record->type == OPF_RECORD_RING_FULL) {
    item.kind = OPF_NEWS_SWITCHES_LOST;
    item.value = record->full_until - MIN(record->time, record->full_until);
    push(queue, &item);
  }
  /* An idle CPU has thread 0, and one that has been reaped has no id. */
  if ((record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE) ||
      record->tid == 0 || record->tid == G_MAXUINT32)
    return;
  item.value = !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)        ? OPF_SWITCH_IN
               : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? OPF_SWITCH_PREEMPTED
                                                                    : OPF_SWITCH_TO_SLEEP;
  follow_switch(queue, record, (OpfSwitch)item.value);
  push(queue, &item);
}

guint64 opf_news_catch_up(OpfNewsQueue *queue)
{
  queue->until = opf_now();
  if (queue->size < LARGEST_QUEUE)
    opf_rings_drain(queue->rings, OPF_RINGS_OF_WATCHER, queue->decoder, queue->until, take_record,
                    queue);
  return queue->until;
}

void opf_news_add(OpfNewsQueue *queue, OpfNewsKind kind, const OpfWatched *thread, guint64 value)
{
  push(queue, &(OpfNews){queue->until, thread ? thread->pid : 0, thread ? thread->tid : 0,
                         OPF_NO_CPU, kind, .value = value});
}

void opf_news_add_look(OpfNewsQueue *queue, OpfNewsKind kind, OpfLook *look)
{
  if (queue->size >= LARGEST_QUEUE) {
    opf_look_free(look);
    return;
  }
  queue->size +=
      sizeof *look + look->stack_size + (look->python ? opf_python_stack_size(look->python) : 0);
  push(queue, &(OpfNews){queue->until, look->pid, look->tid, OPF_NO_CPU, kind, .look = look});
}

void opf_news_add_sums(OpfNewsQueue *queue, const OpfWatched *thread, OpfSchedulerSums sums)
{
  push(queue, &(OpfNews){queue->until, thread->pid, thread->tid, OPF_NO_CPU, OPF_NEWS_SUMS,
                         .sums = g_memdup2(&sums, sizeof sums)});
}

void opf_news_take(OpfNewsQueue *queue, GArray *items)
{
  g_array_append_vals(items, queue->items->data, queue->items->len);
  g_array_set_size(queue->items, 0);
  queue->size = 0;
}
