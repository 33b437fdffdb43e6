/* A profile as it may be shared: with only the harmless part of each command line, which
 * base/redact.h decides, and without the messages of marks and log lines or the kernel's addresses.
 * Files are looked for from the folder of the run. */
#pragma once

#include "model/profile.h"

/* Returns a profile that shares all else with this one. */
OpfProfile *opf_profile_redact(const OpfProfile *profile);
