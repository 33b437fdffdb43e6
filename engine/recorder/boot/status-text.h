/* The state of a request to record the boot, in the same words for the window and the terminal. */
#pragma once

#include "recorder/boot/arming.h"

/* Whole sentences. The caller frees. */
char *opf_boot_status_text(const OpfBootStatus *status);
