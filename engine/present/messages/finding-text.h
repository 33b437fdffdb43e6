/* A finding in words. */
#pragma once

#include "query/costs/finding.h"

/* "97% of 2.41 s is under main, hosts.cpp:10", as plain text. `filter` is the one that the finding
 * was made from. The caller frees. */
char *opf_finding_text(const OpfFinding *finding, const OpfFilter *filter);
