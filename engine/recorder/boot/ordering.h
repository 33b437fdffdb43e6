/* Works out which unit each unit had to wait for. */
#pragma once

#include "model/builder.h"
#include "recorder/boot/history.h"

/* Adds the boot's stages and its units as spans. It completes `history` on the way, with the times
 * that systemd does not keep, such as the wait for a device. */
void opf_boot_add_spans(OpfBuilder *builder, OpfRunId run, OpfBootHistory *history);
