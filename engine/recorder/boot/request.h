/* A user's request to record the next boot. All of it is in the name of a systemd unit's instance:
 * "1000" or "1000-60". data/systemd has the units, which name the same folders. */
#pragma once

#include <glib.h>

#define OPF_BOOT_UNIT_PREFIX "opflame-boot@"
#define OPF_BOOT_UNIT_SUFFIX ".service"
#define OPF_BOOT_ACCOUNT "opflame-boot"
#define OPF_BOOT_LINKS_FOLDER "/etc/systemd/system/multi-user.target.wants"
#define OPF_BOOT_WORK_FOLDER "/run/opflame-boot"
#define OPF_BOOT_CAPTURES_FOLDER "/var/lib/opflame-boot"

/* How long a boot that does not finish is recorded. */
#define OPF_BOOT_DEFAULT_SECONDS 300U

typedef struct {
  guint32 uid;
  guint32 seconds; /* 0 for as long as the boot takes */
} OpfBootRequest;

/* Accepts only what opf_boot_request_unit() writes between its prefix and its suffix. */
gboolean opf_boot_request_parse(const char *instance, OpfBootRequest *request);

/* "opflame-boot@1000-60.service". The caller frees. */
char *opf_boot_request_unit(OpfBootRequest request);

static inline guint32 opf_boot_request_longest(OpfBootRequest request)
{
  return request.seconds ? request.seconds : OPF_BOOT_DEFAULT_SECONDS;
}
