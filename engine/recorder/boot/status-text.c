#include "config.h"

#include "recorder/boot/status-text.h"

#include <glib/gi18n.h>

char *opf_boot_status_text(const OpfBootStatus *status)
{
  if (status->is_armed && status->seconds)
    return g_strdup_printf(ngettext("The next boot will be recorded for %u second.",
                                    "The next boot will be recorded for %u seconds.",
                                    status->seconds),
                           status->seconds);
  if (status->is_armed)
    return g_strdup(_("The next boot will be recorded until it has finished."));
  if (status->is_recording)
    return g_strdup(_("This boot is still being recorded."));
  if (status->was_lost)
    return g_strdup(_("The boot that you asked for left no capture. The machine may have crashed "
                      "or lost power before it was saved. The next boot will not be recorded."));
  return g_strdup(_("The next boot will not be recorded."));
}
