/* Asks systemd to record the next boot for this process's user, and tells what came of it. These
 * block, and any thread may call them. */
#pragma once

#include <gio/gio.h>

typedef struct {
  gboolean is_armed;
  guint32 seconds;       /* of the armed recording; 0 for as long as the boot takes */
  gboolean is_recording; /* the present boot */
  gboolean was_lost;     /* a boot took the request, but left no capture */
  char *capture;         /* the path of the user's newest, or NULL */
  gint64 capture_time;   /* when that was written, in microseconds since 1970 */
} OpfBootStatus;

/* Reads a few files, and asks nobody. */
OpfBootStatus *opf_boot_status_read(void);
void opf_boot_status_free(OpfBootStatus *status);

/* Fails with OPF_ERROR_UNSUPPORTED if this machine cannot record its boot. */
gboolean opf_boot_check_support(GError **error);

/* Replaces any earlier request of the user's. systemd asks polkit, whose refusal is an
 * OPF_ERROR_AUTH_*. */
gboolean opf_boot_arm(guint32 seconds, GCancellable *cancellable, GError **error);

/* Succeeds without asking if nothing is armed. */
gboolean opf_boot_cancel(GCancellable *cancellable, GError **error);

/* Ends `was_lost`, once the user has heard of it. */
void opf_boot_forget_request(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBootStatus, opf_boot_status_free)
