/* What polkit would answer, found out without asking the user anything. */
#pragma once

#include "access/access.h"

typedef enum {
  OPF_GRANT_NO_POLKIT, /* pkexec or the service is missing, or a sandbox disables pkexec */
  OPF_GRANT_DENIED,
  OPF_GRANT_PASSWORD,
  OPF_GRANT_ALLOWED,
} OpfGrant;

/* Blocks for a few seconds at most. `*own_action` says whether Opflame's policy applies to the
 * broker; if not, the answer is that for running any program as root. */
OpfGrant opf_grant_check(OpfScope scope, gboolean *own_action);
