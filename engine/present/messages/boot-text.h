/* A boot in words. Text that holds a name from the profile may have control characters. The caller
 * frees. */
#pragma once

#include "query/boot/boot.h"

/* A unit's name; for a device, its path; and for "", what the kernel's threads are called. */
char *opf_unit_title(const char *unit);

/* "Kernel", or the unit's title. */
char *opf_boot_step_title(const OpfBootStep *step);

/* "ntp.service held up the boot for 4.02 s of 11.3 s". */
char *opf_boot_step_text(const OpfBoot *boot, const OpfBootStep *step);

/* "ntpdate sleeps for 3.98 s in main, ntp.c:88", or NULL. */
char *opf_boot_activity_text(const OpfBoot *boot, const OpfBootStep *step);

/* "failed", or NULL for a unit that simply started. */
const char *opf_start_outcome_text(const OpfSpan *unit);

/* "Took 1.20 s to start", or "Failed after 1.20 s". */
char *opf_start_text(const OpfSpan *unit);

/* "Kernel 1.20 s + user space 10.1 s; graphical.target was reached after 11.3 s". */
char *opf_boot_summary_text(const OpfBoot *boot);
