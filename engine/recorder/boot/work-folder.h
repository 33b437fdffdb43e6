/* The files that the programs of a recorded boot hand to each other, in the units' folder under
 * /run. This header needs only libc. */
#pragma once

#define OPF_BOOT_LOCK_FILE "lock"       /* locked for as long as the recording lasts */
#define OPF_BOOT_STOP_FILE "stop"       /* asks for its end */
#define OPF_BOOT_PROBLEM_FILE "problem" /* why it ended early, as a message */
#define OPF_BOOT_SAMPLES_FILE "samples.opflame"
#define OPF_BOOT_RESULT_FILE "boot.opflame"
