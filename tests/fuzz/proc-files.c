/* The target for the files of /proc, in which a program chooses its own names and arguments. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz/targets.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/marks/variable.h"
#include "recorder/process/proc.h"
#include "recorder/process/watch/peers.h"
#include "recorder/process/watch/system-calls.h"

/* The inode that the seeds give their socket. */
#define SOCKET_INODE 7
/* The descriptor that they give the socket for marks. */
#define SOCKET_NUMBER 900
/* /proc has no folder for it. */
#define NO_PROCESS 0

extern const OpfInstrument opf_units_instrument;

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

/* It takes the place of open() in look.c and variable.c. */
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

static void read_unit(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfRunState run = {.builder = builder, .options = &(OpfRecordOptions){.is_boot = TRUE}};
  OpfProcessId id =
      opf_builder_add(builder, OPF_TABLE_PROCESSES,
                      &(OpfProcess){.run = OPF_NONE, .parent = OPF_NONE, .pid = NO_PROCESS});

  opf_units_instrument.free(opf_units_instrument.start(&run));
  const OpfProcess *process = opf_builder_row(builder, OPF_TABLE_PROCESSES, id);
  g_assert_null(strchr(process->unit, '/'));
}

/* What it writes goes to the file in memory that opf_fuzz_open() gives it. */
static void read_environment(void)
{
  opf_marks_variable_withdraw_if_stale(&(OpfCommand){.socket_number = SOCKET_NUMBER}, NO_PROCESS,
                                       TRUE);
}

void opf_fuzz_proc_files(const guint8 *data, gsize size)
{
  guint32 pid = (guint32)getpid();

  content = g_bytes_new_static(data, size);
  read_process(pid);
  read_wait(pid);
  read_sockets(pid);
  read_unit();
  read_environment();
  g_free(opf_proc_processor_name());
  g_clear_pointer(&content, g_bytes_unref);
}
