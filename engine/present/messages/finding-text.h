/* Findings in words, as plain text. The caller frees. */
#pragma once

#include "query/account/findings.h"

/* "97% of 2.41 s is under main, hosts.cpp:10", "3.00 of 3.36 s sleeps in wait_for_server,
 * fetch.c:9". Without findings, the first says why. */
char *opf_finding_text(const OpfFindings *findings, guint index);

/* What else there is to know, such as "“indexer” holds that lock in reindex", or NULL. */
char *opf_finding_detail(const OpfFindings *findings, guint index);
