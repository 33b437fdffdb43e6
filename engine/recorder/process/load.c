#include "recorder/process/load.h"

#include <math.h>
#include <string.h>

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

static OpfLoadMeter read_totals(guint64 time)
{
  g_autofree char *ticks = opf_proc_read(NULL, "/proc/stat");
  g_autofree char *pages = opf_proc_read(NULL, "/proc/vmstat");
  OpfLoadMeter totals = {.time = time,
                         .read_kib = opf_proc_number_after(pages, "\npgpgin "),
                         .written_kib = opf_proc_number_after(pages, "\npgpgout ")};
  char *at = ticks && g_str_has_prefix(ticks, "cpu ") ? ticks + strlen("cpu ") : NULL;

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
  OpfLoadMeter now = read_totals(time);
  double ticks = gain(meter->ticks, now.ticks);
  double seconds = gain(meter->time, time) / OPF_NS_PER_SECOND;

  if (meter->ticks > 0 && (ticks == 0 || seconds == 0))
    return;
  if (meter->ticks > 0) {
    g_autofree char *memory = opf_proc_read(NULL, "/proc/meminfo");
    guint64 size = opf_proc_number_after(memory, "MemTotal:") * OPF_KIB;
    guint64 available = opf_proc_number_after(memory, "\nMemAvailable:") * OPF_KIB;
    double waiting = gain(meter->waiting_ticks, now.waiting_ticks);
    OpfLoad load = {
        .run = run,
        .time = time,
        .cpu_busy = share(ticks - gain(meter->idle_ticks, now.idle_ticks) - waiting, ticks),
        .io_wait = share(waiting, ticks),
        .read_rate = (guint64)(gain(meter->read_kib, now.read_kib) * OPF_KIB / seconds),
        .write_rate = (guint64)(gain(meter->written_kib, now.written_kib) * OPF_KIB / seconds),
        .memory_used = size - MIN(size, available),
        .memory_size = size,
    };
    opf_builder_add(builder, OPF_TABLE_LOADS, &load);
  }
  *meter = now;
}
