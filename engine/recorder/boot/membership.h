/* Which of systemd's units a process belongs to. */
#pragma once

#include <glib.h>

/* The recorder puts this before the unit of a process that was gone before its user could be read.
 * It has the unit from its parent, but may have been anybody's. */
#define OPF_UNVERIFIED_MARK "?"

/* The unit of a process, from the text of its /proc/PID/cgroup and its real user id; or NULL, as
 * for the kernel's threads. All that a person runs is in one unit, "user-UID.slice", even what a
 * service such as cron starts for them. The caller frees. */
char *opf_unit_of_process(const char *cgroups, guint32 uid);

/* The person whose processes a unit holds, or OPF_NONE. */
guint32 opf_unit_person(const char *unit);
