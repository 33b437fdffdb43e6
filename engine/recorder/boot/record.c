#include <fcntl.h>
#include <gio/gunixsocketaddress.h>
#include <glib-unix.h>
#include <linux/capability.h>
#include <sys/file.h>
#include <sys/prctl.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/limits.h"
#include "base/output.h"
#include "base/proc.h"
#include "recorder/boot/steps.h"
#include "recorder/boot/work-folder.h"
#include "recorder/client.h"

/* Every CPU is busy, and the recorder shares them with what it measures. */
#define FREQUENCY 127
/* The highest level that the kernel itself has. */
#define STRICTEST_PARANOID 2

typedef struct {
  OpfRecorder *recorder;
  int folder;
  gboolean has_finished;
  char *problem;
} Recording;

/* The protocol of sd_notify(3). */
static void let_boot_go_on(void)
{
  static const char ready[] = "READY=1";
  const char *path = g_getenv("NOTIFY_SOCKET");
  if (!path)
    return;

  g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_DATAGRAM, 0, NULL);
  g_autoptr(GSocketAddress) address =
      *path == '@'
          ? g_unix_socket_address_new_with_type(path + 1, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT)
          : g_unix_socket_address_new(path);
  if (socket)
    g_socket_send_to(socket, address, ready, strlen(ready), NULL, NULL);
}

/* Only the stricter levels that Debian and Ubuntu add need more than CAP_PERFMON. */
static void keep_admin_from_recorder(void)
{
  g_autofree char *level = opf_proc_read(NULL, "/proc/sys/kernel/perf_event_paranoid");

  if (level && g_ascii_strtoll(level, NULL, 10) <= STRICTEST_PARANOID &&
      prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_PERFMON, 0, 0) == 1)
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_LOWER, CAP_SYS_ADMIN, 0, 0);
}

static void on_status(Recording *self, const OpfRecordStatus *status)
{
  if (status->finishing)
    return;
  if (status->size >= OPF_MAX_BOOT_BYTES && !self->problem)
    self->problem = opf_message_new("ended-early/boot-size %zu", OPF_MAX_BOOT_BYTES / OPF_MIB);
  if (self->problem || faccessat(self->folder, OPF_BOOT_STOP_FILE, F_OK, 0) == 0)
    opf_recorder_stop(self->recorder);
}

static void on_finished(Recording *self, const OpfRecordResult *result, const GError *error)
{
  if (error) {
    g_autofree char *reason = opf_error_reason(error);
    g_printerr("%s\n", error->message);
    g_free(self->problem);
    self->problem = opf_message_new("ended-early/boot-recorder {%s}", reason);
  }
  self->has_finished = TRUE;
}

static gboolean on_terminate(gpointer recorder)
{
  opf_recorder_stop(recorder);
  return G_SOURCE_CONTINUE;
}

static void start(Recording *self, OpfBootRequest request, const char *folder)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();

  options->target = OPF_TARGET_SYSTEM;
  options->is_boot = TRUE;
  options->no_privilege = TRUE;
  options->frequency = FREQUENCY;
  options->duration = opf_boot_request_longest(request);
  options->output = g_build_filename(folder, OPF_BOOT_SAMPLES_FILE, NULL);
  g_signal_connect(self->recorder, "started", let_boot_go_on, NULL);
  g_signal_connect_swapped(self->recorder, "status", G_CALLBACK(on_status), self);
  g_signal_connect_swapped(self->recorder, "finished", G_CALLBACK(on_finished), self);
  keep_admin_from_recorder();
  opf_recorder_start(self->recorder, options, NULL);
}

gboolean opf_boot_record(OpfBootRequest request, const char *folder, GError **error)
{
  g_auto(OpfFd) work = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  g_auto(OpfFd) lock =
      work < 0 ? -1
               : openat(work, OPF_BOOT_LOCK_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, OPF_MODE_PRIVATE);

  if (lock < 0 || flock(lock, LOCK_EX) != 0)
    return opf_fail_errno(error, errno, "%s", folder);

  g_autoptr(OpfRecorder) recorder = opf_recorder_new();
  Recording self = {recorder, work};
  guint handler = g_unix_signal_add(SIGTERM, on_terminate, recorder);

  start(&self, request, folder);
  while (!self.has_finished)
    g_main_context_iteration(NULL, TRUE);
  let_boot_go_on();
  g_source_remove(handler);

  g_autofree char *problem = self.problem;
  g_autofree char *path = g_build_filename(folder, OPF_BOOT_PROBLEM_FILE, NULL);
  return !problem || g_file_set_contents(path, problem, -1, error);
}
