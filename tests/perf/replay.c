/* Usage: replay PERF_DATA THREADS...
 * Passes the records that perf saved from the kernel's rings through the recorder's own path: the
 * lookahead, a live session and the account. Each number of threads holds for an equal part of the
 * records. It rests between small groups of records, so that a single scout keeps up on any
 * machine. Prints, as JSON, a checksum of all stacks, how many of them were taken from scouts, and
 * the draining thread's CPU time for a sample in each half of the records. */
#include <fcntl.h>
#include <stdio.h>

#include "account/account.h"
#include "base/fd.h"
#include "base/proc.h"
#include "formats/perf-data/machine.h"
#include "formats/perf-data/queue.h"
#include "perf/lookahead.h"

#define GROUP_RECORDS 32
#define REST_US 200
#define MOST_RESTS 100

typedef struct {
  guint64 time;
  guint n_samples;
} Part;

typedef struct {
  OpfPerfDecoder *decoder;
  OpfPerfSession *session;
  OpfAccount *account;
  GArray *records; /* OpfCursor, in order of time */
  GArray *stacks;  /* OpfStackId, of each sample */
  char **thread_counts;
  Part halves[2];
} Replay;

static gboolean is_anything(const guint8 *start, gsize size)
{
  return TRUE;
}

static gboolean keep_record(const OpfRawRecord *record, gpointer records)
{
  g_assert_null(record->block);
  g_array_append_val((GArray *)records, record->bytes);
  return TRUE;
}

static void sort_records(Replay *replay, OpfImport *import, const OpfPerfDataHeader *header)
{
  g_autoptr(OpfRecordQueue) queue = opf_record_queue_new(keep_record, replay->records);
  g_auto(OpfRecordWalk) walk = {import, header->data};
  OpfRawRecord record;

  while (opf_record_walk_next(&walk, &record))
    if (record.type < OPF_PERF_FIRST_OWN_RECORD)
      opf_record_queue_add(
          queue, &record,
          opf_perf_decode_time(replay->decoder, record.bytes.at, opf_cursor_left(&record.bytes)));
  opf_record_queue_finish(queue);
}

/* A ring's pages are all mapped. */
static void touch_pages(const OpfImport *import)
{
  for (gsize at = 0; at < import->size; at += 4096)
    (void)((const volatile guint8 *)import->data)[at];
}

static OpfThreadId find_thread(guint32 pid, guint32 tid, gpointer data)
{
  return opf_perf_session_thread(((Replay *)data)->session, pid, tid);
}

static gboolean is_running(guint32 pid, guint32 tid, gpointer data)
{
  return TRUE;
}

static void visit(const OpfPerfRecord *record, gpointer data)
{
  Replay *replay = data;
  OpfMoment at = {record->time, record->pid, record->tid, record->cpu};

  if (record->type != PERF_RECORD_SAMPLE) {
    opf_perf_session_add(replay->session, record);
    return;
  }
  OpfStackId stack = opf_perf_session_unwind(replay->session, record);
  g_array_append_val(replay->stacks, stack);
  if (opf_account_wants_sample(replay->account, &at, 0))
    opf_account_sample(replay->account, &at, stack);
}

static void fetch(gsize offset, void *bytes, gsize size, gpointer record)
{
  memcpy(bytes, (const guint8 *)record + offset, size);
}

static void feed(const Replay *replay, OpfLookahead *lookahead, const OpfCursor *bytes)
{
  static guint8 copy[G_MAXUINT16];
  OpfPerfRecord record;

  /* As an ordinary user's recorder does on a large machine, where the rings are small. */
  if (opf_perf_fetch_and_decode(replay->decoder, fetch, (gpointer)bytes->at, copy,
                                opf_cursor_left(bytes), &record))
    opf_lookahead_add(lookahead, &record);
}

static void await_scout(OpfLookahead *lookahead, guint64 helped_time)
{
  guint n_rests = opf_lookahead_depth(lookahead) > 0 ? MOST_RESTS : 1;

  do
    g_usleep(REST_US);
  while (--n_rests > 0 && opf_lookahead_helped_time(lookahead) == helped_time);
}

static void play(Replay *replay)
{
  g_autoptr(OpfLookahead) lookahead =
      opf_lookahead_new(replay->session, opf_cursor(NULL, 0), visit, replay);
  guint n_records = replay->records->len;
  guint n_counts = g_strv_length(replay->thread_counts);

  for (guint next = 0; next < n_records;) {
    guint64 helped_time = opf_lookahead_helped_time(lookahead);
    guint64 start = opf_read_clock(CLOCK_THREAD_CPUTIME_ID);
    guint n_samples = replay->stacks->len;
    Part *half = &replay->halves[next >= n_records / 2];
    const char *n_threads = replay->thread_counts[(gsize)next * n_counts / n_records];

    opf_lookahead_set_threads(lookahead, (guint)g_ascii_strtoull(n_threads, NULL, 10));
    for (guint end = MIN(next + GROUP_RECORDS, n_records); next < end; next++)
      feed(replay, lookahead, &g_array_index(replay->records, OpfCursor, next));
    if (next == n_records)
      opf_lookahead_flush(lookahead);
    half->time += opf_read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    half->n_samples += replay->stacks->len - n_samples;
    await_scout(lookahead, helped_time);
  }
}

static double microseconds_each(const Part *part)
{
  return (double)part->time / OPF_NS_PER_US / MAX(part->n_samples, 1);
}

static void print_result(const Replay *replay, const OpfBuilder *builder)
{
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

  g_checksum_update(sum, (const guchar *)replay->stacks->data,
                    (gssize)(replay->stacks->len * sizeof(OpfStackId)));
  for (guint32 i = 0; i < opf_builder_length(builder, OPF_TABLE_STACKS); i++)
    g_checksum_update(sum, opf_builder_row(builder, OPF_TABLE_STACKS, i), sizeof(OpfStack));
  for (guint32 i = 0; i < opf_builder_length(builder, OPF_TABLE_FRAMES); i++)
    g_checksum_update(sum, opf_builder_row(builder, OPF_TABLE_FRAMES, i), sizeof(OpfFrame));
  printf("{\"checksum\": \"%s\", \"samples\": %u, \"scouted\": %u, \"stacks\": %u, "
         "\"microseconds\": [%f, %f]}\n",
         g_checksum_get_string(sum), replay->stacks->len,
         (guint)opf_perf_session_totals(replay->session).n_scouted,
         opf_builder_length(builder, OPF_TABLE_STACKS), microseconds_each(&replay->halves[0]),
         microseconds_each(&replay->halves[1]));
}

static void replay_file(OpfImport *import, const OpfPerfDataHeader *header, char **thread_counts)
{
  g_auto(OpfPerfMachine) machine = opf_perf_machine(import, header);
  OpfPerfHost host = opf_perf_machine_host(&machine);
  g_autoptr(OpfPerfDecoder) decoder = opf_perf_decoder_new(FALSE);
  g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(OpfCursor));
  g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(OpfStackId));
  OpfPerfSource source = {g_array_index(header->events, OpfPerfDataEvent, 0).attr,
                          opf_builder_event(import->builder, "cpu-clock", OPF_UNIT_NANOSECONDS)};

  host.live = TRUE;
  opf_perf_decoder_add_source(decoder, &source);
  g_autoptr(OpfPerfSession) session =
      opf_perf_session_new(import->builder, decoder, &host, OPF_NONE);
  Replay replay = {decoder, session, .records = records, .stacks = stacks,
                   .thread_counts = thread_counts};
  OpfAccountSetup setup = {.cpu_event = source.event,
                           .wait_event = OPF_NONE,
                           .period = OPF_NS_PER_SECOND / source.attr.sample_freq,
                           .find_thread = find_thread,
                           .is_running = is_running,
                           .data = &replay};

  replay.account = opf_account_new(import->builder, &setup);
  sort_records(&replay, import, header);
  touch_pages(import);
  play(&replay);
  print_result(&replay, import->builder);
  opf_account_free(replay.account);
}

int main(int argc, char **argv)
{
  g_assert_cmpint(argc, >, 2);
  g_unsetenv("OPFLAME_UNWINDERS");
  g_auto(OpfFd) fd = open(argv[1], O_RDONLY | O_CLOEXEC);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfImport import = {argv[1], &(OpfReadOptions){0}, .builder = builder};
  OpfPerfDataHeader header = {0};

  g_assert_true(opf_contents_load(&import.contents, fd, is_anything, NULL, NULL));
  import.data = g_bytes_get_data(import.contents.bytes, &import.size);
  g_assert_true(opf_perf_data_header_read(&header, &import));
  replay_file(&import, &header, argv + 2);
  opf_perf_data_header_clear(&header);
  opf_contents_clear(&import.contents);
  return 0;
}
