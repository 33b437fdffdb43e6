#include "config.h"

#include "base/memory.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/proc.h"

#define GROUPS "/sys/fs/cgroup"
#define HUGE_PAGE (2 * OPF_MIB)
#define MARGIN (16 * OPF_MIB)
/* Free memory is read again only once enough time has passed to use it up. */
#define FILLED_BYTES_PER_US 4000
#define LONGEST_LIFETIME_US 250000U

static gsize page_size;

static guint64 left_of(guint64 limit, guint64 used)
{
  return limit - MIN(limit, used);
}

static rlim_t limit_of(int resource)
{
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

gboolean opf_memory_is_capped(void)
{
  return limit_of(RLIMIT_AS) != RLIM_INFINITY || limit_of(RLIMIT_DATA) != RLIM_INFINITY;
}

static guint64 left_under_limit(int resource, const char *key)
{
  rlim_t limit = limit_of(resource);

  if (limit == RLIM_INFINITY)
    return G_MAXUINT64;
  g_autofree char *status = opf_proc_read(NULL, "/proc/self/status");
  return left_of(limit, opf_proc_number_after(status, key) * OPF_KIB);
}

/* Every group above ours limits us too. Their cache of files gives way. */
static guint64 left_in_groups(void)
{
  g_autofree char *groups = opf_proc_read(NULL, "/proc/self/cgroup");
  char *line = groups ? strstr(groups, "0::/") : NULL;
  guint64 left = G_MAXUINT64;

  if (!line)
    return left;
  char *path = line + strlen("0::");
  for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
    *end = '\0';
    g_autofree char *limit = opf_proc_read(NULL, GROUPS "%s/memory.max", path);
    if (!limit || !g_ascii_isdigit(*limit))
      continue;
    g_autofree char *uses = opf_proc_read(NULL, GROUPS "%s/memory.stat", path);
    guint64 used = opf_proc_number_after(uses, "anon ");
    left = MIN(left, left_of(g_ascii_strtoull(limit, NULL, 10), used));
  }
  return left;
}

static guint64 measure_free_bytes(void)
{
  g_autofree char *machine = opf_proc_read(NULL, "/proc/meminfo");
  guint64 in_machine = opf_proc_number_after(machine, "\nMemAvailable:") * OPF_KIB;
  guint64 in_groups = left_in_groups();
  guint64 addresses = left_under_limit(RLIMIT_AS, "\nVmSize:");
  guint64 data = left_under_limit(RLIMIT_DATA, "\nVmData:");
  guint64 left = MIN(addresses, data);

  if (!machine)
    return left;
  guint64 swap = opf_proc_number_after(machine, "\nSwapFree:") * OPF_KIB;
  return MIN(left, MIN(in_machine, in_groups) + swap);
}

gboolean opf_memory_check(guint64 bytes, GError **error)
{
  static _Thread_local guint64 free_bytes;
  static _Thread_local gint64 expiry;
  gint64 now = g_get_monotonic_time();

  bytes += MARGIN;
  if (now >= expiry || bytes > free_bytes) {
    free_bytes = measure_free_bytes();
    guint64 lifetime = left_of(free_bytes, bytes) / FILLED_BYTES_PER_US;
    expiry = now + (gint64)MIN(lifetime, LONGEST_LIFETIME_US);
  }
  if (bytes <= free_bytes)
    return TRUE;

  g_autofree char *needed = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
  g_autofree char *left = g_format_size_full(free_bytes, G_FORMAT_SIZE_IEC_UNITS);
  return opf_fail(error, OPF_ERROR_LIMIT,
                  _("The profile is too large for the memory that is free: it needs at least %1$s "
                    "more, and there is %2$s."),
                  needed, left);
}

gpointer opf_use_huge_pages(gpointer memory, gsize size)
{
  gsize skipped = -(guintptr)memory % HUGE_PAGE;

  if (size >= skipped + HUGE_PAGE)
    madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return memory;
}

/* GLib gives up when the system refuses it memory, a thread or a descriptor. Its own message says
 * which. Returning from here would dump core. */
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           gpointer unused)
{
  fprintf(stderr, "%s: %s\n%s\n", program_invocation_short_name,
          _("There is not enough memory to go on, or another resource is short."), message);
  _exit(EXIT_FAILURE);
}

/* The reader then reports damage, or a binary loses its names. */
static void on_bus_error(int number, siginfo_t *details, void *context)
{
  char *page = (char *)details->si_addr - (guintptr)details->si_addr % page_size;

  if (details->si_code != BUS_ADRERR ||
      mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
           0) == MAP_FAILED)
    signal(number, SIG_DFL);
}

void opf_memory_guard(void)
{
  page_size = (gsize)sysconf(_SC_PAGESIZE);
  sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
            NULL);
  g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
}
