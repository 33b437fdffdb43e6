/* What opflame-boot does for each of its two units. `folder` is that of work-folder.h. */
#pragma once

#include "recorder/boot/request.h"

/* Samples the whole system until the time or the size is used up, or the next step asks for the
 * end. It lets the boot go on as soon as it records, or has failed to. */
gboolean opf_boot_record(OpfBootRequest request, const char *folder, GError **error);

/* Waits for the end of the boot, ends the recording, and writes the result. It needs no
 * privilege. */
gboolean opf_boot_finish(OpfBootRequest request, const char *folder, GError **error);
