#include "recorder/boot/request.h"

#include "base/limits.h"

static char *instance_of(OpfBootRequest request)
{
  return request.seconds ? g_strdup_printf("%u-%u", request.uid, request.seconds)
                         : g_strdup_printf("%u", request.uid);
}

gboolean opf_boot_request_parse(const char *instance, OpfBootRequest *request)
{
  g_auto(GStrv) parts = g_strsplit(instance, "-", 2);
  guint64 uid, seconds = 0;

  if (!parts[0] || !g_ascii_string_to_unsigned(parts[0], 10, 0, G_MAXUINT32 - 1, &uid, NULL) ||
      (parts[1] &&
       !g_ascii_string_to_unsigned(parts[1], 10, 1, OPF_MAX_BOOT_SECONDS, &seconds, NULL)))
    return FALSE;
  *request = (OpfBootRequest){(guint32)uid, (guint32)seconds};
  g_autofree char *written = instance_of(*request);
  return g_str_equal(written, instance);
}

char *opf_boot_request_unit(OpfBootRequest request)
{
  g_autofree char *instance = instance_of(request);
  return g_strconcat(OPF_BOOT_UNIT_PREFIX, instance, OPF_BOOT_UNIT_SUFFIX, NULL);
}
