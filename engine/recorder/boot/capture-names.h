/* Finds a user's newest boot by the names of the captures, as a board may have no clock. This needs
 * only libc. */
#pragma once

#define OPF_BOOT_CAPTURE_NAME "boot-%u.opflame"

/* The highest number among the captures in a folder, or 0. */
unsigned opf_boot_last_capture(int folder);
