#include "config.h"

#include "access/cpus.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

static gboolean parse_cpu(char *text, guint64 *cpu)
{
  return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, OPF_MAX_CPUS - 1, cpu, NULL);
}

static gboolean mark_range(const char *range, guint8 *chosen)
{
  g_auto(GStrv) ends = g_strsplit(range, "-", 2);
  guint64 first, last;

  if (!ends[0] || !parse_cpu(ends[0], &first) || !parse_cpu(ends[ends[1] ? 1 : 0], &last) ||
      last < first)
    return FALSE;
  memset(chosen + first, TRUE, last - first + 1);
  return TRUE;
}

GArray *opf_cpus_parse(const char *list, GError **error)
{
  g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
  guint8 chosen[OPF_MAX_CPUS] = {0};
  gboolean valid = ranges[0] != NULL;

  for (guint i = 0; valid && ranges[i]; i++)
    valid = mark_range(ranges[i], chosen);
  if (!valid) {
    opf_fail(error, OPF_ERROR_USAGE,
             _("“%s” is not a list of CPUs. Write numbers below %u and ranges, such as 0,2-3"),
             list, OPF_MAX_CPUS);
    return NULL;
  }

  GArray *cpus = g_array_new(FALSE, FALSE, sizeof(guint32));
  for (guint32 cpu = 0; cpu < OPF_MAX_CPUS; cpu++)
    if (chosen[cpu])
      g_array_append_val(cpus, cpu);
  return cpus;
}

GArray *opf_cpus_online(void)
{
  g_autofree char *list = NULL;
  GArray *cpus = NULL;

  if (g_file_get_contents(CPU_FOLDER "/online", &list, NULL, NULL))
    cpus = opf_cpus_parse(list, NULL);
  if (cpus)
    return cpus;

  g_autofree char *all =
      g_strdup_printf("0-%ld", CLAMP(sysconf(_SC_NPROCESSORS_ONLN), 1, (long)OPF_MAX_CPUS) - 1);
  return opf_cpus_parse(all, NULL);
}

static void refuse_cpu(guint32 cpu, const GArray *online, GError **error)
{
  g_autofree char *folder = g_strdup_printf(CPU_FOLDER "/cpu%u", cpu);
  g_autofree char *list = opf_cpus_format(online);

  if (g_file_test(folder, G_FILE_TEST_EXISTS))
    opf_fail(error, OPF_ERROR_USAGE, _("CPU %u is offline. The online CPUs are %s"), cpu, list);
  else
    opf_fail(error, OPF_ERROR_USAGE, _("There is no CPU %u. The online CPUs are %s"), cpu, list);
}

GArray *opf_cpus_choose(const char *list, GError **error)
{
  g_autoptr(GArray) online = opf_cpus_online();
  g_autoptr(GArray) chosen = list ? opf_cpus_parse(list, error) : g_array_ref(online);

  for (guint i = 0, at = 0; chosen && i < chosen->len; i++) {
    guint32 cpu = g_array_index(chosen, guint32, i);
    while (at < online->len && g_array_index(online, guint32, at) != cpu)
      at++;
    if (at == online->len) {
      refuse_cpu(cpu, online, error);
      return NULL;
    }
  }
  return g_steal_pointer(&chosen);
}

char *opf_cpus_format(const GArray *cpus)
{
  const guint32 *cpu = (const guint32 *)cpus->data;
  GString *list = g_string_new(NULL);

  for (guint first = 0, last = 0; first < cpus->len; first = ++last) {
    while (last + 1 < cpus->len && cpu[last + 1] == cpu[last] + 1)
      last++;
    g_string_append_printf(list, first ? ",%u" : "%u", cpu[first]);
    if (last > first)
      g_string_append_printf(list, "-%u", cpu[last]);
  }
  return g_string_free(list, FALSE);
}

gboolean opf_cpus_contain(const GArray *cpus, guint32 cpu)
{
  for (guint i = 0; i < cpus->len; i++)
    if (g_array_index(cpus, guint32, i) == cpu)
      return TRUE;
  return FALSE;
}
