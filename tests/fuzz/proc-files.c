/* The target for the files of /proc, in which a program chooses its own names and arguments. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz/targets.h"
#include "recorder/process/proc.h"
#include "recorder/process/watch/peers.h"
#include "recorder/process/watch/system-calls.h"

/* The inode that the seeds give their socket. */
#define SOCKET_INODE 7

static GBytes *content; /* of every file, while the target runs */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
gboolean __real_g_file_get_contents(const char *path, char **text, gsize *length, GError **error);
gboolean __wrap_g_file_get_contents(const char *path, char **text, gsize *length, GError **error);

gboolean __wrap_g_file_get_contents(const char *path, char **text, gsize *length, GError **error)
{
  gsize size;

  if (!content)
    return __real_g_file_get_contents(path, text, length, error);
  const char *bytes = g_bytes_get_data(content, &size);
  *text = g_string_free(g_string_new_len(bytes, (gssize)size), FALSE);
  if (length)
    *length = size;
  return TRUE;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* It takes the place of open() in look.c. */
int opf_fuzz_open(const char *path, int flags, ...);

int opf_fuzz_open(const char *path, int flags, ...)
{
  gsize size;
  const guint8 *bytes = g_bytes_get_data(content, &size);

  return opf_fuzz_file(bytes, size);
}

static void read_process(guint32 pid)
{
  OpfTaskFacts facts;

  if (opf_proc_task(pid, pid, &facts))
    g_assert_cmpuint(strlen(facts.name), <, g_bytes_get_size(content));
  opf_proc_inner_tid(pid, pid);
  opf_proc_group_of(pid);
  g_array_unref(opf_proc_children(pid));
  g_free(opf_proc_command(pid, FALSE));
  g_free(opf_proc_command(pid, TRUE));
}

static void read_wait(guint32 pid)
{
  g_autoptr(OpfLook) look = g_memdup2(&(OpfLook){pid, pid}, sizeof(OpfLook));

  opf_look_read_sums(pid, pid);
  if (opf_look_read_call(pid, pid, &look->call) == OPF_LOOK_ASLEEP)
    opf_look_find_cause(look);
  g_assert_cmpuint(look->kind, <, OPF_N_CAUSE_KINDS);
}

static void read_sockets(guint32 pid)
{
  OpfPeers *peers = opf_peers_new();
  gboolean listens;
  const char *peer = opf_peers_find(peers, pid, &(OpfNetworkSocket){SOCKET_INODE, "tcp"}, &listens);

  g_assert_true(!peer || strspn(peer, "0123456789abcdef.:[]") == strlen(peer));
  opf_peers_free(peers);
}

void opf_fuzz_proc_files(const guint8 *data, gsize size)
{
  guint32 pid = (guint32)getpid();

  content = g_bytes_new_static(data, size);
  read_process(pid);
  read_wait(pid);
  read_sockets(pid);
  g_free(opf_proc_processor_name());
  g_clear_pointer(&content, g_bytes_unref);
}
