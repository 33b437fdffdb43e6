/* Makes a boot's capture from what the recorder sampled and what systemd remembers. */
#pragma once

#include "model/profile.h"
#include "recorder/boot/history.h"

/* The result's clock starts with the kernel, like the journal's. Of the processes of people other
 * than `reader`, it has only the names and the times. `sampled`, `history` and `problem`, which is
 * the message of a warning, may each be NULL. */
OpfProfile *opf_boot_compose(const OpfProfile *sampled, OpfBootHistory *history,
                             const char *problem, guint32 reader, GError **error);
