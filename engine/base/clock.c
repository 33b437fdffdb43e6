#include "base/clock.h"

#include <string.h>

#include "base/proc.h"
#include "base/units.h"

/* "monotonic SECONDS NANOSECONDS", where a container has a clock of its own. */
static gpointer read_clock_offset(gpointer offset)
{
  g_autofree char *text = opf_proc_read(NULL, "/proc/self/timens_offsets");
  char *at = text && g_str_has_prefix(text, "monotonic") ? text + strlen("monotonic") : NULL;

  if (at) {
    gint64 seconds = g_ascii_strtoll(at, &at, 10);
    *(gint64 *)offset = seconds * (gint64)OPF_NS_PER_SECOND + g_ascii_strtoll(at, NULL, 10);
  }
  return offset;
}

guint64 opf_clock_offset(void)
{
  static GOnce once = G_ONCE_INIT;
  static gint64 offset;

  g_once(&once, read_clock_offset, &offset);
  return (guint64)offset;
}

guint64 opf_now(void)
{
  return opf_read_clock(CLOCK_MONOTONIC) - opf_clock_offset();
}

guint64 opf_wall_time(guint64 monotonic)
{
  return opf_read_clock(CLOCK_REALTIME) - (opf_now() - monotonic);
}
