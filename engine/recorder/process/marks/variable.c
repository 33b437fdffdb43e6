#include "recorder/process/marks/variable.h"

#include <fcntl.h>

#include "base/fd.h"
#include "base/proc.h"

#define HARMLESS_NAME "OPFLAME_CONTROL_FD"
G_STATIC_ASSERT(sizeof HARMLESS_NAME == sizeof OPF_MARKS_VARIABLE);

/* Numbers are given out from the lowest. A process is at risk from this part of the socket's. */
#define RISK_DIVISOR 4
/* In /proc/PID/stat, counted from the field after the name. */
#define STAT_ENVIRONMENT_START 47

/* stat() would ask the file's own file system, which may hang. Returns NULL if it is not open. */
static char *describe_descriptor(guint32 pid, int number)
{
  g_autofree char *path = g_strdup_printf("/proc/%u/fd/%d", pid, number);
  return g_file_read_link(path, NULL);
}

static guint64 find_environment(guint32 pid)
{
  g_autofree char *text = opf_proc_read(NULL, "/proc/%u/stat", pid);
  const char *name_end = text ? strrchr(text, ')') : NULL;
  g_auto(GStrv) fields = g_strsplit(name_end && name_end[1] ? name_end + 2 : "", " ", -1);

  return g_strv_length(fields) > STAT_ENVIRONMENT_START
             ? g_ascii_strtoull(fields[STAT_ENVIRONMENT_START], NULL, 10)
             : 0;
}

/* The descriptor keeps to one program's memory, so a write that comes after an exec does nothing.
 */
static void rename_variable(guint32 pid, int number)
{
  g_autofree char *wanted = g_strdup_printf(OPF_MARKS_VARIABLE "=%d", number);
  g_autofree char *path = g_strdup_printf("/proc/%u/mem", pid);
  g_auto(OpfFd) memory = open(path, O_WRONLY | O_CLOEXEC);
  guint64 start = find_environment(pid);
  gsize size = 0;
  g_autofree char *environment = opf_proc_read(&size, "/proc/%u/environ", pid);

  for (gsize at = 0; start && environment && at < size; at += strlen(environment + at) + 1)
    if (g_str_equal(environment + at, wanted) &&
        pwrite(memory, HARMLESS_NAME, strlen(HARMLESS_NAME), (off_t)(start + at)) < 0)
      return;
}

void opf_marks_variable_withdraw_if_stale(const OpfCommand *command, guint32 pid,
                                          gboolean is_last_chance)
{
  g_autofree char *high = describe_descriptor(pid, command->socket_number / RISK_DIVISOR);
  if (!high && !is_last_chance)
    return;

  g_autofree char *found = describe_descriptor(pid, command->socket_number);
  g_autofree char *ours = g_strdup_printf("socket:[%" G_GUINT64_FORMAT "]", command->socket_inode);
  if (g_strcmp0(found, ours) != 0)
    rename_variable(pid, command->socket_number);
}
