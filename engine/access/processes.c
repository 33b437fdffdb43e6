#include "access/processes.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/refusal.h"
#include "base/proc.h"

#define PASSWD_ENTRY_BYTES 4096

static void process_free(gpointer data)
{
  OpfRunningProcess *process = data;

  g_free(process->name);
  g_free(process->command);
  g_free(process->user);
  g_free(process);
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

static OpfRunningProcess *read_process(guint32 pid, GHashTable *user_names)
{
  g_autofree char *folder = g_strdup_printf("/proc/%u", pid);
  OpfTaskFacts facts;
  struct stat about;

  /* A process whose main thread has ended looks like a zombie while its other threads run. */
  if (!opf_proc_task(pid, 0, &facts) || stat(folder, &about) < 0 ||
      (facts.state == 'Z' && facts.n_threads <= 1))
    return NULL;

  const OpfRunningProcess process = {
      .pid = pid,
      .parent = facts.parent,
      .name = g_strdup(facts.name),
      .command = opf_proc_command(pid, TRUE) ?: g_strdup(""),
      .user = g_strdup(user_name(user_names, about.st_uid)),
      .own = !facts.is_kernel_thread && about.st_uid == geteuid() &&
             opf_refusal_is_own_process((pid_t)pid),
      .kernel_thread = facts.is_kernel_thread,
      .start = facts.start,
      .cpu_time = facts.cpu_time,
      .seen = opf_read_clock(CLOCK_BOOTTIME),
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
  g_autoptr(GArray) pids = opf_proc_list("/proc");
  GPtrArray *processes = g_ptr_array_new_with_free_func(process_free);

  for (guint i = 0; i < pids->len; i++) {
    OpfRunningProcess *process = read_process(g_array_index(pids, guint32, i), user_names);
    if (process) {
      measure_cpu_use(process, earlier);
      g_ptr_array_add(processes, process);
    }
  }
  g_ptr_array_sort(processes, compare_pids);
  return processes;
}
