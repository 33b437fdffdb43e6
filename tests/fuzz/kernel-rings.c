/* The targets that play a kernel which writes anything to the rings of breakpoints and wake-ups.
 * meson.build sends the readers' calls to the kernel here. */
#include <stdarg.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "access/filtered.h"
#include "fuzz/targets.h"
#include "model/turn-times.h"
#include "recorder/process/attributes.h"
#include "recorder/process/polls/traps.h"
#include "recorder/process/scheduling.h"
#include "recorder/process/wakeups/kernel-tid.h"
#include "recorder/process/wakeups/tracer.h"

#define TID 7
#define CODE 0x10000
#define N_CPUS 2

static struct {
  struct perf_event_mmap_page *rings[N_CPUS];
  guint n_rings;
  guint64 n_ids;
} kernel;

/* It never becomes readable, so only the target's own calls drain a ring. */
int opf_fuzz_open_event(OpfAccess *access, const struct perf_event_attr *attr, pid_t pid, int cpu,
                        int group_fd, GError **error)
{
  return eventfd(0, EFD_CLOEXEC);
}

int opf_fuzz_open_filtered_event(OpfAccess *access, const struct perf_event_attr *attr, pid_t pid,
                                 int cpu, guint64 filter, GError **error)
{
  return eventfd(0, EFD_CLOEXEC);
}

gboolean opf_fuzz_tracepoint_id(OpfAccess *access, const char *name, guint64 *id, GError **error)
{
  *id = 1;
  return TRUE;
}

int opf_fuzz_ioctl(int fd, unsigned long request, ...)
{
  va_list arguments;

  va_start(arguments, request);
  if (request == PERF_EVENT_IOC_ID)
    *va_arg(arguments, guint64 *) = ++kernel.n_ids;
  va_end(arguments);
  return 0;
}

/* A ring of one page soon fills up and goes round. */
void *opf_fuzz_mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
  if (len > 2 * (gsize)getpagesize())
    return MAP_FAILED;
  return kernel.rings[kernel.n_rings++] =
             mmap64(NULL, len, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

struct perf_event_attr opf_attributes_of_ring(guint32 wakeup_bytes)
{
  return (struct perf_event_attr){0};
}

void opf_ask_for_prompt_service(void)
{
}

gboolean opf_tids_are_the_kernels(void)
{
  return TRUE;
}

OpfTidProbe *opf_tid_probe_new(OpfAccess *access, guint32 tid)
{
  g_assert_not_reached();
}

void opf_tid_probe_free(OpfTidProbe *probe)
{
  g_assert_not_reached();
}

guint32 opf_tid_probe_read(const OpfTidProbe *probe)
{
  g_assert_not_reached();
}

/* Fills a ring as the next step says, and returns that step's first byte. */
static guint play_step(OpfCursor *input)
{
  guint action = opf_cursor_u8(input);
  struct perf_event_mmap_page *ring = kernel.rings[action / 8 % kernel.n_rings];
  gsize size = (gsize)getpagesize(), length = opf_cursor_u16(input);
  guint8 *bytes = (guint8 *)ring + size;

  length = MIN(MIN(length, opf_cursor_left(input)), size - (ring->data_head - ring->data_tail));
  for (gsize i = 0; i < length; i++)
    bytes[ring->data_head++ % size] = opf_cursor_u8(input);
  return action;
}

static void check_turn(guint64 start, guint64 end, gpointer data)
{
  g_assert_cmpuint(start, >, 0);
  g_assert_cmpuint(end, >, start);
}

static void tell(OpfTurns *turns, const OpfSighting *sighting, guint64 time)
{
  const OpfHit *hit = &sighting->hit;

  g_assert_cmpuint(sighting->function, <, OPF_N_POLL_FUNCTIONS);
  OpfPoll poll = {sighting->function % (OPF_POLL_QUEUE + 1),
                  hit->sp,
                  hit->arguments[0],
                  (guint32)hit->arguments[1],
                  hit->arguments[2] != 0,
                  hit->return_address,
                  hit->return_address % (OPF_CALLER_TOOLKIT + 1)};
  if (sighting->kind == OPF_SIGHTING_ENTRY)
    opf_turns_enter_poll(turns, time, &poll);
  else if (sighting->kind == OPF_SIGHTING_RETURN)
    opf_turns_leave_poll(turns, time, hit->address, hit->sp);
  else
    opf_turns_set_sight(turns, time, sighting->sight, hit->address);
}

void opf_fuzz_traps(const guint8 *data, gsize size)
{
  g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(OpfSighting));
  OpfPollPlaces places = {0};
  guint64 time = 1;

  kernel.n_rings = 0;
  OpfTraps *traps = opf_traps_new(NULL, TID, FALSE, NULL);
  OpfTurns *turns = opf_turns_new(TRUE, size % 2 > 0, check_turn, NULL);
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    places.addresses[i] = CODE + 16 * i;
  opf_traps_choose(traps, &places, 0xf, FALSE, NULL);

  for (OpfCursor input = opf_cursor(data, size); opf_cursor_left(&input) > 0;) {
    guint action = play_step(&input);

    if (action % 8 == 7)
      opf_traps_choose(traps, &places, 0xfU << action / 32, action / 8 % 2 > 0, NULL);
    else if (action % 8 > 2)
      opf_traps_tend(traps);
    opf_traps_take(traps, g_array_set_size(sightings, 0));
    for (guint i = 0; i < sightings->len; i++) {
      const OpfSighting *sighting = &g_array_index(sightings, OpfSighting, i);
      /* A change of sight has the real clock's time, and the input should decide all. */
      if (sighting->kind != OPF_SIGHTING_SIGHT)
        time = MAX(time, sighting->hit.time % G_MAXINT64);
      tell(turns, sighting, time);
    }
    if (action % 8 < 3)
      opf_turns_switch(turns, time, action % 8);
    opf_traps_set_loop(traps, opf_turns_loop_address(turns));
    g_assert_cmpint(__builtin_popcount(opf_traps_watched(traps)), <=, OPF_MOST_TRAPS);
  }
  opf_turns_finish(turns, time);
  opf_turns_free(turns);
  opf_traps_free(traps);
}

void opf_fuzz_wakeups(const guint8 *data, gsize size)
{
  g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(guint32));
  guint64 ran = 0;
  OpfWakeup wakeup;

  kernel.n_rings = 0;
  kernel.n_ids = 0;
  g_array_append_vals(cpus, (guint32[N_CPUS]){0, 1}, N_CPUS);
  OpfTracer *tracer = opf_tracer_new(NULL, cpus, NULL);
  opf_tracer_add(tracer, TID);

  for (OpfCursor input = opf_cursor(data, size); opf_cursor_left(&input) > 0;) {
    guint action = play_step(&input);
    guint64 slept = ran;

    if (action % 8 == 7) {
      opf_tracer_remove(tracer, TID);
      opf_tracer_add(tracer, TID);
    }
    opf_tracer_fetch(tracer);
    ran += (guint64)OPF_NS_PER_MS << action / 16;
    if (opf_tracer_find(tracer, TID, slept, ran, &wakeup)) {
      g_assert_cmpuint(wakeup.time, <=, ran);
      g_assert_cmpuint(wakeup.waker, !=, TID);
    }
  }
  opf_tracer_free(tracer);
}
