/* The account and its waits in words. Text that holds a name from the profile may have control
 * characters. The caller frees all that is not const. */
#pragma once

#include "query/account/waits.h"

/* "Your code", and a sentence on what that is. The libraries' part is called after installed
 * programs if those are most of it, which takes a pass over the frames to tell. */
const char *opf_account_part_title(const OpfProfile *profile, OpfAccountPart part);
const char *opf_account_part_help(OpfAccountPart part);

/* Whether a part has enough of the run to be mentioned. */
gboolean opf_account_part_shows(const OpfRunAccount *account, OpfAccountPart part);

/* "CPU time" for cpu-clock, "Waiting" for off-cpu. Other events keep their names. */
const char *opf_event_title(const char *event);

/* "Lock", "Child process". */
const char *opf_wait_kind_title(const OpfWait *wait);

/* A wait's `name`; for a file, only the last part of its path. */
char *opf_wait_short_name(const OpfWait *wait);

/* The holder's name in quotes, with its id if the waiting thread has the same name. */
char *opf_holder_name(const OpfProfile *profile, const OpfWait *wait);

/* "save_all, store.c:88". OPF_NONE gives NULL. */
char *opf_site_text(const OpfProfile *profile, OpfLocationId site);
