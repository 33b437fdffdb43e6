#include "recorder/family.h"

#include <signal.h>
#include <unistd.h>

#include "base/proc.h"

/* Bounds the search for processes that were forked while their parents were being signalled. */
#define MAX_ROUNDS 8

typedef struct {
  guint32 pid;
  guint64 start; /* tells it from a later process with the same number */
} Process;

struct OpfFamily {
  pid_t command, keeper, root, session;
  /* Where searches start. Members that were seen are among them, in case the keeper is killed. */
  GArray *known;
};

/* In a container, /proc may show the numbers of another namespace. Those must not be signalled. */
static gboolean proc_has_our_pids(void)
{
  g_autofree char *self = g_file_read_link("/proc/self", NULL);
  return self && g_ascii_strtoll(self, NULL, 10) == getpid();
}

static gboolean add_if_alive(GArray *processes, guint32 pid)
{
  OpfTaskFacts facts;

  /* A process whose first thread has ended looks like a zombie. */
  if (!opf_proc_task(pid, 0, &facts) || (facts.state == 'Z' && facts.n_threads <= 1))
    return FALSE;
  g_array_append_vals(processes, &(Process){pid, facts.start}, 1);
  return TRUE;
}

OpfFamily *opf_family_new(const OpfKeeperNews *news)
{
  OpfFamily *family = g_new(OpfFamily, 1);

  *family = (OpfFamily){news->command, news->keeper, news->root, news->session,
                        g_array_new(FALSE, FALSE, sizeof(Process))};
  add_if_alive(family->known, (guint32)news->root);
  add_if_alive(family->known, (guint32)news->command);
  return family;
}

void opf_family_free(OpfFamily *family)
{
  g_array_unref(family->known);
  g_free(family);
}

static gboolean is_member(const OpfFamily *family, pid_t pid)
{
  pid_t session = getsid(pid);

  /* The command itself may have made a session, as setsid(1) does. */
  return pid != family->root && pid != family->keeper &&
         (session == family->session || session == family->command);
}

static gboolean has(GHashTable *set, guint32 pid)
{
  return set && g_hash_table_contains(set, GUINT_TO_POINTER(pid));
}

static GArray *list_command_alone(const OpfFamily *family)
{
  GArray *members = g_array_new(FALSE, FALSE, sizeof(guint32));

  if (is_member(family, family->command))
    g_array_append_vals(members, &(guint32){(guint32)family->command}, 1);
  return members;
}

/* Leaves out new children of the processes in `spared`, which may be NULL. */
static GArray *search(OpfFamily *family, GHashTable *spared)
{
  if (!proc_has_our_pids())
    return list_command_alone(family);

  g_autoptr(GArray) earlier = g_steal_pointer(&family->known);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  GArray *found = family->known = g_array_new(FALSE, FALSE, sizeof(Process));
  GArray *members = g_array_new(FALSE, FALSE, sizeof(guint32));

  for (guint i = 0; i < earlier->len; i++) {
    Process process = g_array_index(earlier, Process, i);
    if (!add_if_alive(found, process.pid))
      continue;
    if (g_array_index(found, Process, found->len - 1).start == process.start)
      g_hash_table_add(seen, GUINT_TO_POINTER(process.pid));
    else
      g_array_set_size(found, found->len - 1);
  }
  for (guint i = 0; i < found->len; i++) {
    guint32 pid = g_array_index(found, Process, i).pid;
    g_autoptr(GArray) children = has(spared, pid) ? NULL : opf_proc_children(pid);

    if (is_member(family, (pid_t)pid))
      g_array_append_val(members, pid);
    for (guint j = 0; children && j < children->len; j++)
      if (g_hash_table_add(seen, GUINT_TO_POINTER(g_array_index(children, guint32, j))))
        add_if_alive(found, g_array_index(children, guint32, j));
  }
  return members;
}

GArray *opf_family_list(OpfFamily *family)
{
  GArray *members = search(family, NULL);

  if (members->len > 0)
    return members;
  /* A search misses a process that passes from its ended parent to the keeper meanwhile. */
  g_array_unref(members);
  return search(family, NULL);
}

static gboolean is_in_mask(const char *status, const char *key, int signal_number)
{
  const char *line = status ? strstr(status, key) : NULL;
  return line && (g_ascii_strtoull(line + strlen(key), NULL, 16) >> (signal_number - 1) & 1);
}

/* Returns whether the process catches or ignores the signal, and so may live on for a while. */
static gboolean signal_one(guint32 pid, int signal_number)
{
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/status", pid);

  kill((pid_t)pid, signal_number);
  if (status && strstr(status, "\nState:\tT"))
    kill((pid_t)pid, SIGCONT);
  return is_in_mask(status, "\nSigCgt:", signal_number) ||
         is_in_mask(status, "\nSigIgn:", signal_number) ||
         is_in_mask(status, "\nSigBlk:", signal_number);
}

void opf_family_signal(OpfFamily *family, int signal_number)
{
  g_autoptr(GHashTable) signalled = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) surviving = g_hash_table_new(NULL, NULL);
  gboolean found_more = TRUE;

  for (guint round = 0; round < MAX_ROUNDS && found_more; round++) {
    g_autoptr(GArray) members = search(family, surviving);

    found_more = FALSE;
    for (guint i = 0; i < members->len; i++) {
      guint32 pid = g_array_index(members, guint32, i);
      if (!g_hash_table_add(signalled, GUINT_TO_POINTER(pid)))
        continue;
      found_more = TRUE;
      if (signal_one(pid, signal_number))
        g_hash_table_add(surviving, GUINT_TO_POINTER(pid));
    }
  }
}
