/* Measures the whole machine's load, for the tracks of the process chart. */
#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/fd.h"
#include "base/limits.h"
#include "base/units.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/proc.h"

/* The columns of /proc/stat. Those after them count guests' time a second time. */
enum {
  STAT_IDLE = 3,
  STAT_IO_WAIT = 4,
  N_STAT_COLUMNS = 8
};

/* Coarse shares compress well. */
#define SHARE_STEPS 256.0

/* All that is wanted stands near the start of each file. */
#define START_BYTES (8 * OPF_KIB)

typedef struct {
  guint64 time;
  guint64 ticks, idle_ticks, waiting_ticks;
  guint64 read_kib, written_kib;
} Totals;

typedef struct {
  const OpfRunState *run;
  int stat, vmstat, meminfo; /* opening them costs as much as reading them */
  Totals previous;
} Meter;

static char *read_start(int fd)
{
  char *text = g_malloc(START_BYTES);
  gssize length = pread(fd, text, START_BYTES - 1, 0);

  text[MAX(length, 0)] = '\0';
  return text;
}

static Totals read_totals(const Meter *meter, guint64 time)
{
  g_autofree char *ticks = read_start(meter->stat);
  g_autofree char *pages = read_start(meter->vmstat);
  Totals totals = {.time = time,
                   .read_kib = opf_proc_number_after(pages, "\npgpgin "),
                   .written_kib = opf_proc_number_after(pages, "\npgpgout ")};
  char *at = g_str_has_prefix(ticks, "cpu ") ? ticks + strlen("cpu ") : NULL;

  for (guint column = 0; at && column < N_STAT_COLUMNS; column++) {
    guint64 value = g_ascii_strtoull(at, &at, 10);
    totals.ticks += value;
    if (column == STAT_IDLE)
      totals.idle_ticks = value;
    else if (column == STAT_IO_WAIT)
      totals.waiting_ticks = value;
  }
  return totals;
}

static double gain(guint64 before, guint64 after)
{
  return after > before ? (double)(after - before) : 0;
}

static double share(double part, double whole)
{
  return round(CLAMP(part / whole, 0, 1) * SHARE_STEPS) / SHARE_STEPS;
}

/* Adds a row for the time since the previous one, if the kernel's clock has ticked in it. */
static void read_load(Meter *meter, guint64 moment)
{
  guint64 time = moment - meter->run->origin;
  Totals before = meter->previous, now = read_totals(meter, time);
  double ticks = gain(before.ticks, now.ticks);
  double seconds = gain(before.time, time) / OPF_NS_PER_SECOND;

  if (before.ticks > 0 && (ticks == 0 || seconds == 0))
    return;
  if (before.ticks > 0) {
    g_autofree char *memory = read_start(meter->meminfo);
    guint64 size = opf_proc_number_after(memory, "MemTotal:") * OPF_KIB;
    guint64 available = opf_proc_number_after(memory, "\nMemAvailable:") * OPF_KIB;
    double waiting = gain(before.waiting_ticks, now.waiting_ticks);
    OpfLoad load = {
        .run = meter->run->row,
        .time = time,
        .cpu_busy = share(ticks - gain(before.idle_ticks, now.idle_ticks) - waiting, ticks),
        .io_wait = share(waiting, ticks),
        .read_rate = (guint64)(gain(before.read_kib, now.read_kib) * OPF_KIB / seconds),
        .write_rate = (guint64)(gain(before.written_kib, now.written_kib) * OPF_KIB / seconds),
        .memory_used = size - MIN(size, available),
        .memory_size = size,
    };
    opf_builder_add(meter->run->builder, OPF_TABLE_LOADS, &load);
  }
  meter->previous = now;
}

static gpointer start(OpfRunState *run)
{
  if (run->options->count_only)
    return NULL;
  Meter *meter = g_new(Meter, 1);
  *meter = (Meter){run, open("/proc/stat", O_RDONLY | O_CLOEXEC),
                   open("/proc/vmstat", O_RDONLY | O_CLOEXEC),
                   open("/proc/meminfo", O_RDONLY | O_CLOEXEC)};
  read_load(meter, opf_now());
  return meter;
}

static void set_enabled(gpointer self, gboolean enabled, guint64 now)
{
  if (!enabled)
    read_load(self, now);
}

static void tick(gpointer self, guint64 now, gboolean writes)
{
  Meter *meter = self;

  if (writes || now - meter->run->start < OPF_EARLY_TIME)
    read_load(meter, now);
}

static void free_meter(gpointer self)
{
  Meter *meter = self;

  opf_fd_clear(&meter->stat);
  opf_fd_clear(&meter->vmstat);
  opf_fd_clear(&meter->meminfo);
  g_free(meter);
}

const OpfInstrument opf_load_instrument = {
    .start = start, .set_enabled = set_enabled, .tick = tick, .free = free_meter};
