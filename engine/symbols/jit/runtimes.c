#include "symbols/jit/runtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixsocketaddress.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "base/proc.h"
#include "base/text.h"
#include "symbols/jit/jit.h"

/* Older JVMs do not know the last option. Without frame pointers, stacks end at compiled code. */
#define JAVA_OPTIONS                                                                               \
  "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "     \
  "-XX:+DebugNonSafepoints -XX:+DumpPerfMapAtExit"
#define NODE_OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"

#define LISTENER_WAIT_SECONDS 5
#define ANSWER_WAIT_SECONDS 20

/* The user's own options come last, and so win. */
static GStrv prepend_options(GStrv environment, const char *variable, const char *options)
{
  const char *own = g_environ_getenv(environment, variable);
  g_autofree char *value = g_strjoin(" ", options, own && *own ? own : NULL, NULL);
  return g_environ_setenv(environment, variable, value, TRUE);
}

GStrv opf_runtimes_add_options(GStrv environment)
{
  environment = prepend_options(environment, "JAVA_TOOL_OPTIONS", JAVA_OPTIONS);
  return prepend_options(environment, "NODE_OPTIONS", NODE_OPTIONS);
}

static void clean_up(guint32 pid, const char *directory)
{
  g_autofree char *map = g_strdup_printf(OPF_JIT_MAP_FORMAT, pid);
  g_autofree char *pattern = g_strdup_printf("isolate-0x*-%u-v8.log", pid);
  g_autoptr(GDir) folder = g_dir_open(directory, 0, NULL);

  unlink(map);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    if (opf_text_matches(pattern, name)) {
      g_autofree char *log = g_build_filename(directory, name, NULL);
      unlink(log);
    }
  }
}

void opf_runtimes_clean_up(GHashTable *pids, const char *directory)
{
  g_autoptr(GList) all = g_hash_table_get_keys(pids);

  for (const GList *item = all; item; item = item->next)
    clean_up(GPOINTER_TO_UINT(item->data), directory ?: ".");
}

gboolean opf_runtimes_is_jvm_library(const char *path)
{
  return g_str_has_suffix(path, "/libjvm.so");
}

/* The last number on a line of /proc/PID/status, or 0. */
static guint64 status_number(const char *status, const char *key, guint base)
{
  const char *line = status ? strstr(status, key) : NULL;
  const char *end = line ? strchrnul(line + 1, '\n') : NULL;
  const char *tab = line ? memrchr(line, '\t', (gsize)(end - line)) : NULL;
  return tab ? g_ascii_strtoull(tab, NULL, base) : 0;
}

/* HotSpot starts to listen when it gets SIGQUIT while a certain file exists. */
static gboolean start_listener(guint32 pid, const char *socket_path, const char *trigger_path,
                               GError **error)
{
  int trigger = open(trigger_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  gboolean asked = (trigger >= 0 || errno == EEXIST) && kill((pid_t)pid, SIGQUIT) == 0;
  int cause = asked ? ETIMEDOUT : errno;
  gint64 deadline = g_get_monotonic_time() + LISTENER_WAIT_SECONDS * G_TIME_SPAN_SECOND;

  while (asked && access(socket_path, F_OK) != 0 && g_get_monotonic_time() < deadline)
    g_usleep(10 * G_TIME_SPAN_MILLISECOND);
  if (trigger >= 0) {
    close(trigger);
    unlink(trigger_path);
  }
  return access(socket_path, F_OK) == 0 ||
         opf_fail_for_errno(error, cause, "jvm-unreachable %u", pid);
}

/* Anyone can make a socket in /tmp. */
static gboolean is_served_by(GSocket *socket, guint32 pid)
{
  g_autoptr(GCredentials) peer = g_socket_get_credentials(socket, NULL);
  return peer && g_credentials_get_unix_pid(peer, NULL) == (pid_t)pid;
}

static gboolean send_command(guint32 pid, const char *socket_path, GError **error)
{
  /* The protocol's version, the operation and its three arguments. */
  static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
  g_autoptr(GSocketClient) client = g_socket_client_new();
  g_autoptr(GSocketAddress) address = g_unix_socket_address_new(socket_path);
  char answer[256] = "";

  g_socket_client_set_timeout(client, ANSWER_WAIT_SECONDS);
  g_socket_client_set_enable_proxy(client, FALSE);
  g_autoptr(GSocketConnection) connection =
      g_socket_client_connect(client, G_SOCKET_CONNECTABLE(address), NULL, error);
  if (!connection)
    return FALSE;
  if (!is_served_by(g_socket_connection_get_socket(connection), pid))
    return opf_fail_for_errno(error, EPERM, "jvm-unreachable %u", pid);
  if (!g_output_stream_write_all(g_io_stream_get_output_stream(G_IO_STREAM(connection)), request,
                                 sizeof request, NULL, NULL, error) ||
      !g_input_stream_read_all(g_io_stream_get_input_stream(G_IO_STREAM(connection)), answer,
                               sizeof answer - 1, NULL, NULL, error))
    return FALSE;
  return g_str_has_prefix(answer, "0\n") ||
         opf_fail_for(error, OPF_ERROR_UNSUPPORTED, "jvm-too-old %u", pid);
}

gboolean opf_runtimes_ask_jvm(guint32 pid, GError **error)
{
  g_autofree char *status = opf_proc_read(NULL, "/proc/%u/status", pid);
  g_autofree char *maps = opf_proc_read(NULL, "/proc/%u/maps", pid);
  guint32 own_pid = (guint32)status_number(status, "\nNSpid:", 10) ?: pid;
  g_autofree char *socket_path = g_strdup_printf("/proc/%u/root/tmp/.java_pid%u", pid, own_pid);
  g_autofree char *trigger_path = g_strdup_printf("/proc/%u/root/tmp/.attach_pid%u", pid, own_pid);

  if (access(socket_path, F_OK) != 0) {
    /* The signal would end any process that does not catch it. */
    if (!maps || !strstr(maps, "/libjvm.so") ||
        !(status_number(status, "\nSigCgt:", 16) >> (SIGQUIT - 1) & 1))
      return opf_fail_for(error, OPF_ERROR_UNSUPPORTED, "no-jvm %u", pid);
    if (!start_listener(pid, socket_path, trigger_path, error))
      return FALSE;
  }
  return send_command(pid, socket_path, error);
}
