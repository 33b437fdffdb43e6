/* A launched command and what it started, without the daemons: a process that has left the
 * command's session is no longer a member. */
#pragma once

#include "recorder/keeper-link.h"

typedef struct OpfFamily OpfFamily;

/* Takes the news of the command's fork. */
OpfFamily *opf_family_new(const OpfKeeperNews *news);
void opf_family_free(OpfFamily *family);

/* Looks for the members. Returns their pids, as guint32, with parents before their children. */
GArray *opf_family_list(OpfFamily *family);

/* Sends a signal to each member once, and wakes those that are stopped. What a member starts in
 * answer to the signal does not get it. */
void opf_family_signal(OpfFamily *family, int signal_number);
