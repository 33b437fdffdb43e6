/* Which of systemd's units a process belongs to, and who may see into it. */
#pragma once

#include <glib.h>

/* The recorder puts one of these before a unit, and then nobody gets the process's stacks. The
 * first says that it has the unit from its parent, but may be anybody's. The second, which stays,
 * says that it has worked for somebody whom its unit does not name. */
#define OPF_UNVERIFIED_MARK "?"
#define OPF_PRIVATE_MARK "!"

/* What /proc tells of a process. */
typedef struct {
  const char *cgroups;
  guint32 uids[4];   /* real, effective, saved, and for files */
  guint32 login_uid; /* or OPF_NONE */
  gboolean has_terminal;
} OpfIdentity;

/* The unit of a process that had the unit `before`, which is "" for the kernel's threads. All that
 * a person runs is in one unit, "user-UID.slice", even what a service such as cron starts for them.
 * The caller frees. */
char *opf_unit_of_process(const char *before, const OpfIdentity *identity);

/* The unit with which the child of a process in `unit` begins. The caller frees. */
char *opf_unit_of_child(const char *unit);

const char *opf_unit_without_mark(const char *unit);

/* A service for one connection is named after both of its ends. The caller frees. */
char *opf_unit_without_addresses(const char *unit);

/* The person whose processes a unit holds, or OPF_NONE. */
guint32 opf_unit_person(const char *unit);
