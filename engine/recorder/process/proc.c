#include "recorder/process/proc.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

/* In /proc/PID/stat, counted from the field after the name. */
enum {
  STAT_STATE = 0,
  STAT_PARENT = 1,
  STAT_START = 19
};

static guint64 read_clock(clockid_t clock)
{
  struct timespec time;
  clock_gettime(clock, &time);
  return (guint64)time.tv_sec * OPF_NS_PER_SECOND + (guint64)time.tv_nsec;
}

guint64 opf_now(void)
{
  return read_clock(CLOCK_MONOTONIC);
}

guint64 opf_wall_time(guint64 monotonic)
{
  return read_clock(CLOCK_REALTIME) - (opf_now() - monotonic);
}

char *opf_proc_read(gsize *length, const char *path_format, ...)
{
  va_list arguments;
  char *text = NULL;

  va_start(arguments, path_format);
  g_autofree char *path = g_strdup_vprintf(path_format, arguments);
  va_end(arguments);
  g_file_get_contents(path, &text, length, NULL);
  return text;
}

guint64 opf_proc_number_after(const char *text, const char *key)
{
  const char *found = text ? strstr(text, key) : NULL;
  return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

GArray *opf_proc_list(const char *folder)
{
  GArray *numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  guint64 number;

  for (const char *name; entries && (name = g_dir_read_name(entries));)
    if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT32, &number, NULL))
      g_array_append_vals(numbers, &(guint32){(guint32)number}, 1);
  return numbers;
}

GArray *opf_proc_threads(guint32 pid)
{
  g_autofree char *folder = g_strdup_printf("/proc/%u/task", pid);
  return opf_proc_list(folder);
}

static void add_children(GArray *family, guint32 pid)
{
  g_autoptr(GArray) tids = opf_proc_threads(pid);

  for (guint i = 0; i < tids->len; i++) {
    g_autofree char *children =
        opf_proc_read(NULL, "/proc/%u/task/%u/children", pid, g_array_index(tids, guint32, i));
    guint32 child;
    for (char *at = children; at && (child = (guint32)g_ascii_strtoull(at, &at, 10));)
      g_array_append_val(family, child);
  }
}

GArray *opf_proc_family(guint32 pid)
{
  GArray *family = g_array_append_val(g_array_new(FALSE, FALSE, sizeof pid), pid);
  for (guint i = 0; i < family->len; i++)
    add_children(family, g_array_index(family, guint32, i));
  return family;
}

gboolean opf_proc_task(guint32 pid, guint32 tid, OpfTaskFacts *facts)
{
  g_autofree char *text = opf_proc_read(NULL, "/proc/%u/task/%u/stat", pid, tid);
  char *opening = text ? strchr(text, '(') : NULL;
  char *closing = opening ? strrchr(opening, ')') : NULL;
  if (!closing || !closing[1])
    return FALSE;

  g_auto(GStrv) fields = g_strsplit(closing + 2, " ", STAT_START + 2);
  if (g_strv_length(fields) <= STAT_START)
    return FALSE;
  *closing = '\0';
  g_strlcpy(facts->name, opening + 1, sizeof facts->name);
  facts->state = *fields[STAT_STATE];
  facts->parent = (guint32)g_ascii_strtoull(fields[STAT_PARENT], NULL, 10);
  facts->started = (read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME)) / OPF_NS_PER_SECOND +
                   g_ascii_strtoull(fields[STAT_START], NULL, 10) / (guint64)sysconf(_SC_CLK_TCK);
  return TRUE;
}

char *opf_proc_command(guint32 pid)
{
  gsize length;
  g_autofree char *text = opf_proc_read(&length, "/proc/%u/cmdline", pid);
  if (!text || length == 0)
    return NULL;

  g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(8, NULL, TRUE);
  for (char *word = text; word < text + length; word += strlen(word) + 1)
    g_ptr_array_add(words, word);
  return opf_text_join_command((const char *const *)words->pdata);
}

guint32 opf_proc_group_of(guint32 tid)
{
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/status", tid);
  return (guint32)opf_proc_number_after(status, "\nTgid:");
}

/* What follows `key` on its line, cut off in place. */
static char *rest_of_line(char *text, const char *key)
{
  char *found = text ? strstr(text, key) : NULL;
  if (!found)
    return NULL;
  found += strlen(key);
  found[strcspn(found, "\n")] = '\0';
  return found;
}

guint32 opf_proc_inner_pid(guint32 pid)
{
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/status", pid);
  const char *pids = rest_of_line(status, "\nNStgid:");
  const char *last = pids ? strrchr(pids, '\t') : NULL;
  return last ? (guint32)g_ascii_strtoull(last, NULL, 10) : pid;
}

char *opf_proc_processor_name(void)
{
  g_autofree char *text = opf_proc_read(NULL, "/proc/cpuinfo");
  return g_strdup(rest_of_line(text, "model name\t: "));
}
