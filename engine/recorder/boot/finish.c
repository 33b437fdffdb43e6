#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

#include "access/system-bus.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/message.h"
#include "base/output.h"
#include "base/units.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "recorder/boot/compose.h"
#include "recorder/boot/steps.h"
#include "recorder/boot/systemd.h"
#include "recorder/boot/work-folder.h"

/* Each question wakes systemd, which is among the things that are measured. */
#define QUESTION_INTERVAL_US G_USEC_PER_SEC
#define LOCK_INTERVAL_US (G_USEC_PER_SEC / 10)
/* How long the recorder may take to name its functions. A shutdown cannot wait as long. */
#define NAMING_TIME (60 * OPF_NS_PER_SECOND)
#define HURRIED_NAMING_TIME (5 * OPF_NS_PER_SECOND)

static volatile sig_atomic_t is_terminated;

static void on_terminate(int signal_number)
{
  is_terminated = TRUE;
}

static gboolean is_recording(const char *folder)
{
  g_autofree char *path = g_build_filename(folder, OPF_BOOT_LOCK_FILE, NULL);
  g_auto(OpfFd) lock = open(path, O_RDONLY | O_CLOEXEC);

  return lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0;
}

static gboolean is_activating(GDBusConnection *bus, const char *unit_path)
{
  g_autoptr(GVariant) state = opf_systemd_get(bus, unit_path, OPF_SYSTEMD_UNIT, "ActiveState");
  g_autoptr(GVariant) activating = g_variant_ref_sink(g_variant_new_string("activating"));

  return state && g_variant_equal(state, activating);
}

/* The boot does not wait long for the recorder, so it may still be starting. Returns when it did.
 */
static guint64 wait_for_recorder(GDBusConnection *bus, OpfBootRequest request)
{
  g_autofree char *unit = opf_boot_request_unit(request);
  g_autoptr(GVariant) reply =
      opf_systemd_call(bus, "GetUnit", g_variant_new("(s)", unit), "(o)", NULL, NULL);
  const char *path;

  if (!reply)
    return opf_now();
  g_variant_get(reply, "(&o)", &path);
  while (!is_terminated && is_activating(bus, path))
    g_usleep(QUESTION_INTERVAL_US);
  return opf_systemd_get_time(bus, path, OPF_SYSTEMD_UNIT, "ActiveEnterTimestampMonotonic")
             ?: opf_now();
}

/* A duration that the user chose outlasts the boot, unless nothing is being recorded any more. */
static void wait_for_end(GDBusConnection *bus, OpfBootRequest request, const char *folder,
                         guint64 start)
{
  guint64 deadline = start + opf_boot_request_longest(request) * OPF_NS_PER_SECOND;
  gboolean has_booted = FALSE;

  while (!is_terminated && opf_now() < deadline) {
    has_booted =
        has_booted || (bus && opf_systemd_get_time(bus, OPF_SYSTEMD_PATH, OPF_SYSTEMD_MANAGER,
                                                   "FinishTimestampMonotonic"));
    if (has_booted && !(request.seconds && is_recording(folder)))
      return;
    g_usleep(QUESTION_INTERVAL_US);
  }
}

static void stop_recording(const char *folder)
{
  g_autofree char *path = g_build_filename(folder, OPF_BOOT_STOP_FILE, NULL);
  guint64 asked = opf_now();

  g_file_set_contents(path, "", 0, NULL);
  while (is_recording(folder) &&
         opf_now() - asked < (is_terminated ? HURRIED_NAMING_TIME : NAMING_TIME))
    g_usleep(LOCK_INTERVAL_US);
}

/* NULL if there is no such file. */
static GBytes *read_file(const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename(folder, name, NULL);
  char *bytes;
  gsize size;

  return g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size) : NULL;
}

static gboolean write_result(const OpfProfile *profile, const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename(folder, OPF_BOOT_RESULT_FILE, NULL);
  g_autoptr(OpfOutput) output = opf_output_open(path, OPF_MODE_PRIVATE, error);

  return output && opf_capture_write(profile, fileno(opf_output_stream(output)), error) &&
         opf_output_commit(output, error);
}

gboolean opf_boot_finish(OpfBootRequest request, const char *folder, GError **error)
{
  g_autofree char *lock = g_build_filename(folder, OPF_BOOT_LOCK_FILE, NULL);

  signal(SIGTERM, on_terminate);
  g_autoptr(GDBusConnection) bus = opf_system_bus_connect(NULL, NULL);
  guint64 start = bus ? wait_for_recorder(bus, request) : opf_now();
  /* The units were started again long after the boot, and the first one declined. */
  if (!g_file_test(lock, G_FILE_TEST_EXISTS))
    return TRUE;
  wait_for_end(bus, request, folder, start);
  stop_recording(folder);

  g_autoptr(OpfBootHistory) history = bus ? opf_boot_history_read(bus, NULL) : NULL;
  g_autoptr(GBytes) samples = read_file(folder, OPF_BOOT_SAMPLES_FILE);
  g_autoptr(GBytes) said = read_file(folder, OPF_BOOT_PROBLEM_FILE);
  g_autoptr(OpfProfile) sampled = samples ? opf_capture_read(samples, NULL, NULL) : NULL;
  const char *problem = said      ? g_bytes_get_data(said, NULL)
                        : sampled ? NULL
                                  : OPF_MESSAGE("ended-early/boot-killed");
  g_autoptr(OpfProfile) profile = opf_boot_compose(sampled, history, problem, request.uid, error);
  return profile && write_result(profile, folder, error);
}
