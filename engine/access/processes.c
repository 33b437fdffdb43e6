#include "access/processes.h"

#include <pwd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "access/refusal.h"
#include "base/text.h"
#include "base/units.h"

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
  STAT_STATE = 0,
  STAT_PARENT = 1,
  STAT_FLAGS = 6,
  STAT_USER_TIME = 11,
  STAT_SYSTEM_TIME = 12,
  STAT_THREADS = 17,
  STAT_START = 19,
  N_STAT_FIELDS,
};

#define PF_KTHREAD 0x00200000
#define PASSWD_ENTRY_BYTES 4096

static void process_free(gpointer data)
{
  OpfRunningProcess *process = data;

  g_free(process->name);
  g_free(process->command);
  g_free(process->user);
  g_free(process);
}

static char *read_process_file(guint32 pid, const char *name, gsize *size)
{
  g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
  char *contents;

  return g_file_get_contents(path, &contents, size, NULL) ? contents : NULL;
}

static char *read_command(guint32 pid)
{
  gsize size = 0;
  g_autofree char *bytes = read_process_file(pid, "cmdline", &size);
  g_autoptr(GPtrArray) arguments = g_ptr_array_new();

  /* A program that sets its own title leaves NULs behind it. */
  while (size > 0 && bytes[size - 1] == '\0')
    size--;
  for (gsize at = 0; at < size; at += strlen(bytes + at) + 1)
    g_ptr_array_add(arguments, bytes + at);
  g_ptr_array_add(arguments, NULL);
  return opf_text_join_command((const char *const *)arguments->pdata);
}

/* A look-up may cross the network, so `names` remembers each answer. */
static const char *user_name(GHashTable *names, uid_t uid)
{
  char *name = g_hash_table_lookup(names, GUINT_TO_POINTER(uid));
  char strings[PASSWD_ENTRY_BYTES];
  struct passwd entry, *found = NULL;

  if (name)
    return name;
  getpwuid_r(uid, &entry, strings, sizeof strings, &found);
  name = found ? g_strdup(found->pw_name) : g_strdup_printf("%u", uid);
  g_hash_table_insert(names, GUINT_TO_POINTER(uid), name);
  return name;
}

static guint64 number(const char *field)
{
  return g_ascii_strtoull(field, NULL, 10);
}

static guint64 ticks_to_time(const char *field)
{
  return number(field) * (OPF_NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

static guint64 time_since_boot(void)
{
  struct timespec now;

  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * OPF_NS_PER_SECOND + now.tv_nsec;
}

static OpfRunningProcess *read_process(guint32 pid, GHashTable *user_names)
{
  g_autofree char *folder = g_strdup_printf("/proc/%u", pid);
  g_autofree char *line = read_process_file(pid, "stat", NULL);
  /* The name may hold spaces and parentheses. */
  const char *name = line ? strchr(line, '(') : NULL, *name_end = name ? strrchr(name, ')') : NULL;
  struct stat about;

  if (!name_end || !name_end[1] || stat(folder, &about) < 0)
    return NULL;
  g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", N_STAT_FIELDS + 1);
  /* A process whose main thread has ended looks like a zombie while its other threads run. */
  if (g_strv_length(fields) < N_STAT_FIELDS ||
      (*fields[STAT_STATE] == 'Z' && number(fields[STAT_THREADS]) <= 1))
    return NULL;

  gboolean kernel_thread = (number(fields[STAT_FLAGS]) & PF_KTHREAD) != 0;
  const OpfRunningProcess process = {
      .pid = pid,
      .parent = number(fields[STAT_PARENT]),
      .name = g_strndup(name + 1, name_end - name - 1),
      .command = read_command(pid),
      .user = g_strdup(user_name(user_names, about.st_uid)),
      .own = !kernel_thread && about.st_uid == geteuid() && opf_refusal_is_own_process((pid_t)pid),
      .kernel_thread = kernel_thread,
      .start = ticks_to_time(fields[STAT_START]),
      .cpu_time = ticks_to_time(fields[STAT_USER_TIME]) + ticks_to_time(fields[STAT_SYSTEM_TIME]),
      .seen = time_since_boot(),
  };
  return g_memdup2(&process, sizeof process);
}

static int compare_pids(const void *a, const void *b)
{
  guint32 first = (*(OpfRunningProcess *const *)a)->pid;
  guint32 second = (*(OpfRunningProcess *const *)b)->pid;
  return (first > second) - (first < second);
}

static void measure_cpu_use(OpfRunningProcess *process, const GPtrArray *earlier)
{
  OpfRunningProcess **found =
      earlier && earlier->len
          ? bsearch(&process, earlier->pdata, earlier->len, sizeof(gpointer), compare_pids)
          : NULL;
  gboolean known = found && (*found)->start == process->start;
  guint64 since = known ? (*found)->seen : process->start;
  guint64 spent = known ? (*found)->cpu_time : 0;

  if (process->seen > since && process->cpu_time > spent)
    process->cpu_use = (double)(process->cpu_time - spent) / (double)(process->seen - since);
}

GPtrArray *opf_processes_list(const GPtrArray *earlier)
{
  g_autoptr(GHashTable) user_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
  GPtrArray *processes = g_ptr_array_new_with_free_func(process_free);

  for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
    OpfRunningProcess *process =
        g_ascii_isdigit(*entry) ? read_process(number(entry), user_names) : NULL;
    if (process) {
      measure_cpu_use(process, earlier);
      g_ptr_array_add(processes, process);
    }
  }
  g_ptr_array_sort(processes, compare_pids);
  return processes;
}
