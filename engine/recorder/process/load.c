#include "recorder/process/load.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/fd.h"
#include "base/limits.h"
#include "base/units.h"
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

OpfLoadMeter opf_load_meter(void)
{
  return (OpfLoadMeter){open("/proc/stat", O_RDONLY | O_CLOEXEC),
                        open("/proc/vmstat", O_RDONLY | O_CLOEXEC),
                        open("/proc/meminfo", O_RDONLY | O_CLOEXEC)};
}

void opf_load_meter_clear(OpfLoadMeter *meter)
{
  opf_fd_clear(&meter->stat);
  opf_fd_clear(&meter->vmstat);
  opf_fd_clear(&meter->meminfo);
}

static char *read_start(int fd)
{
  char *text = g_malloc(START_BYTES);
  gssize length = pread(fd, text, START_BYTES - 1, 0);

  text[MAX(length, 0)] = '\0';
  return text;
}

static OpfLoadTotals read_totals(const OpfLoadMeter *meter, guint64 time)
{
  g_autofree char *ticks = read_start(meter->stat);
  g_autofree char *pages = read_start(meter->vmstat);
  OpfLoadTotals totals = {.time = time,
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

void opf_load_meter_read(OpfLoadMeter *meter, OpfBuilder *builder, OpfRunId run, guint64 time)
{
  OpfLoadTotals before = meter->previous, now = read_totals(meter, time);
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
        .run = run,
        .time = time,
        .cpu_busy = share(ticks - gain(before.idle_ticks, now.idle_ticks) - waiting, ticks),
        .io_wait = share(waiting, ticks),
        .read_rate = (guint64)(gain(before.read_kib, now.read_kib) * OPF_KIB / seconds),
        .write_rate = (guint64)(gain(before.written_kib, now.written_kib) * OPF_KIB / seconds),
        .memory_used = size - MIN(size, available),
        .memory_size = size,
    };
    opf_builder_add(builder, OPF_TABLE_LOADS, &load);
  }
  meter->previous = now;
}
