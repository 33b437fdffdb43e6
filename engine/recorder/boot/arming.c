#include "config.h"

#include "recorder/boot/arming.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <pwd.h>
#include <sys/stat.h>

#include "access/system-bus.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/proc.h"
#include "base/units.h"
#include "recorder/boot/capture-names.h"
#include "recorder/boot/request.h"
#include "recorder/boot/systemd.h"

/* The user's own requests among the names in a folder, as OpfBootRequest. */
static GArray *list_requests(const char *folder, const char *prefix, const char *suffix)
{
  GArray *requests = g_array_new(FALSE, FALSE, sizeof(OpfBootRequest));
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  OpfBootRequest request;

  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    if (!g_str_has_prefix(name, prefix) || !g_str_has_suffix(name + strlen(prefix), suffix))
      continue;
    g_autofree char *instance =
        g_strndup(name + strlen(prefix), strlen(name) - strlen(prefix) - strlen(suffix));
    if (opf_boot_request_parse(instance, &request) && request.uid == getuid())
      g_array_append_val(requests, request);
  }
  return requests;
}

static GArray *list_armed(void)
{
  return list_requests(OPF_BOOT_LINKS_FOLDER, OPF_BOOT_UNIT_PREFIX, OPF_BOOT_UNIT_SUFFIX);
}

static gboolean is_recording(void)
{
  g_autoptr(GArray) under_way = list_requests(OPF_BOOT_WORK_FOLDER, "", "");
  return under_way->len > 0;
}

static int open_captures(void)
{
  g_autofree char *path = g_strdup_printf(OPF_BOOT_CAPTURES_FOLDER "/%u", getuid());
  return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* In microseconds since 1970. */
static gint64 modified(const struct stat *file)
{
  return (gint64)file->st_mtim.tv_sec * G_USEC_PER_SEC + file->st_mtim.tv_nsec / OPF_NS_PER_US;
}

static void find_capture(OpfBootStatus *status)
{
  g_auto(OpfFd) folder = open_captures();
  g_autofree char *name = g_strdup_printf(OPF_BOOT_CAPTURE_NAME, opf_boot_last_capture(folder));
  struct stat file;

  if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(file.st_mode) ||
      file.st_uid != getuid())
    return;
  status->capture = g_strdup_printf(OPF_BOOT_CAPTURES_FOLDER "/%u/%s", getuid(), name);
  status->capture_time = modified(&file);
}

/* A power cut leaves no trace of the request, so the user keeps a note of it: the boot in which it
 * was made, and the state of the folder of captures. A home may be shared by many machines. */
static char *note_path(void)
{
  g_autofree char *name = g_strconcat("boot-armed-on-", g_get_host_name(), NULL);
  return g_build_filename(g_get_user_state_dir(), "opflame", name, NULL);
}

static char *describe_boot(void)
{
  return opf_proc_read(NULL, "/proc/sys/kernel/random/boot_id") ?: g_strdup("\n");
}

static char *describe_captures(int folder)
{
  struct stat status = {0};

  fstat(folder, &status);
  return g_strdup_printf("\nchanged %" G_GINT64_FORMAT "\n", modified(&status));
}

static char *describe_last_capture(unsigned number)
{
  return g_strdup_printf("\nlast %u\n", number);
}

/* Arming works without the note too. */
static void write_note(void)
{
  g_autofree char *path = note_path();
  g_autofree char *parent = g_path_get_dirname(path);
  g_auto(OpfFd) folder = open_captures();
  g_autofree char *boot = describe_boot();
  g_autofree char *captures = describe_captures(folder);
  /* The capture of the present boot may still come, and is no answer. */
  g_autofree char *expected =
      is_recording() ? describe_last_capture(opf_boot_last_capture(folder) + 1) : NULL;
  g_autofree char *note = g_strconcat(boot, captures, expected, NULL);

  g_mkdir_with_parents(parent, S_IRWXU);
  g_file_set_contents_full(path, note, -1,
                           G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                           S_IRUSR | S_IWUSR, NULL);
}

static gboolean is_note_unanswered(void)
{
  g_autofree char *path = note_path();
  g_auto(OpfFd) folder = open_captures();
  g_autofree char *boot = describe_boot(), *captures = describe_captures(folder);
  g_autofree char *last = describe_last_capture(opf_boot_last_capture(folder));
  g_autofree char *note = NULL;

  return g_file_get_contents(path, &note, NULL, NULL) && !g_str_has_prefix(note, boot) &&
         (strstr(note, captures) || strstr(note, last));
}

OpfBootStatus *opf_boot_status_read(void)
{
  OpfBootStatus *status = g_new0(OpfBootStatus, 1);
  g_autoptr(GArray) armed = list_armed();

  status->is_armed = armed->len > 0;
  status->seconds = status->is_armed ? g_array_index(armed, OpfBootRequest, 0).seconds : 0;
  status->is_recording = is_recording();
  status->was_lost = !status->is_armed && !status->is_recording && is_note_unanswered();
  find_capture(status);
  return status;
}

void opf_boot_status_free(OpfBootStatus *status)
{
  g_free(status->capture);
  g_free(status);
}

gboolean opf_boot_check_support(GError **error)
{
  /* This is the test that sd_booted(3) documents. */
  return g_file_test("/run/systemd/system", G_FILE_TEST_IS_DIR) ||
         opf_fail(error, OPF_ERROR_UNSUPPORTED,
                  _("Recording the boot needs systemd, and this machine was not started by it"));
}

static gboolean fail_as_not_installed(GError **error)
{
  return opf_fail(error, OPF_ERROR_NOT_FOUND,
                  _("systemd does not have the unit “%s”. Install Opflame’s package, or install it "
                    "from source under /usr or /usr/local"),
                  OPF_BOOT_UNIT_PREFIX OPF_BOOT_UNIT_SUFFIX);
}

static gboolean explain(GError *cause, GError **error)
{
  g_autofree char *name = g_dbus_error_get_remote_error(cause);

  if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    g_propagate_error(error, g_error_copy(cause));
    return FALSE;
  }
  if (g_strcmp0(name, "org.freedesktop.DBus.Error.InteractiveAuthorizationRequired") == 0)
    return opf_fail(error, OPF_ERROR_AUTH_NO_AGENT,
                    _("A password is needed, but no authentication agent is running to ask for it. "
                      "Start your desktop’s polkit agent, or use opflame-cli in a terminal"));
  if (g_error_matches(cause, G_DBUS_ERROR, G_DBUS_ERROR_ACCESS_DENIED))
    return opf_fail(error, OPF_ERROR_AUTH_DENIED,
                    _("Permission to change what the machine starts was denied. It takes an "
                      "administrator’s password"));
  if (g_error_matches(cause, G_DBUS_ERROR, G_DBUS_ERROR_FILE_NOT_FOUND) ||
      g_strcmp0(name, "org.freedesktop.systemd1.NoSuchUnit") == 0)
    return fail_as_not_installed(error);
  g_dbus_error_strip_remote_error(cause);
  return opf_fail(error, OPF_ERROR_FAILED, _("The request to systemd failed: %s"), cause->message);
}

static gboolean ask(const char *method, GVariant *parameters, const char *reply_type,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr(GVariant) owned = g_variant_ref_sink(parameters);
  g_autoptr(GError) cause = NULL;
  g_autoptr(GDBusConnection) bus = opf_system_bus_connect(cancellable, &cause);
  g_autoptr(GVariant) reply =
      bus ? opf_systemd_call(bus, method, owned, reply_type, cancellable, &cause) : NULL;

  /* That also takes down a password prompt that was cancelled. */
  if (bus)
    g_dbus_connection_close_sync(bus, NULL, NULL);
  return reply || explain(cause, error);
}

/* systemd does not wait for the disk, and a board is often restarted by its power switch. */
static void make_durable(void)
{
  g_auto(OpfFd) links = open(OPF_BOOT_LINKS_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  syncfs(links);
}

/* `kept` may be NULL. */
static gboolean disarm_all_but(const OpfBootRequest *kept, GCancellable *cancellable,
                               GError **error)
{
  g_autoptr(GArray) armed = list_armed();
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();

  for (guint i = 0; i < armed->len; i++) {
    OpfBootRequest request = g_array_index(armed, OpfBootRequest, i);
    g_autofree char *unit = opf_boot_request_unit(request);
    if (!kept || kept->seconds != request.seconds)
      g_strv_builder_add(names, unit);
  }
  g_auto(GStrv) units = g_strv_builder_end(names);
  return !units[0] || ask("DisableUnitFiles", g_variant_new("(^asb)", units, FALSE), "(a(sss))",
                          cancellable, error);
}

gboolean opf_boot_arm(guint32 seconds, GCancellable *cancellable, GError **error)
{
  OpfBootRequest request = {getuid(), seconds};
  g_autofree char *unit = opf_boot_request_unit(request);

  /* Nobody should type a password for what cannot work. */
  if (!opf_boot_check_support(error) ||
      !ask("GetUnitFileState", g_variant_new("(s)", unit), "(s)", cancellable, error))
    return FALSE;
  if (!getpwnam(OPF_BOOT_ACCOUNT))
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("The recorder’s account “%s” does not exist. “sudo systemd-sysusers” creates "
                      "it"),
                    OPF_BOOT_ACCOUNT);
  /* The old request goes first, so that no failure leaves two. */
  if (!disarm_all_but(&request, cancellable, error) ||
      !ask("EnableUnitFiles", g_variant_new("(^asbb)", (const char *[]){unit, NULL}, FALSE, FALSE),
           "(ba(sss))", cancellable, error))
    return FALSE;
  make_durable();
  write_note();
  return TRUE;
}

gboolean opf_boot_cancel(GCancellable *cancellable, GError **error)
{
  if (!disarm_all_but(NULL, cancellable, error))
    return FALSE;
  make_durable();
  opf_boot_forget_request();
  return TRUE;
}

void opf_boot_forget_request(void)
{
  g_autofree char *note = note_path();
  unlink(note);
}
