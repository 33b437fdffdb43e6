/* The findings and the account, as a report begins with them. */
#pragma once

#include <stdio.h>

#include "base/json-writer.h"
#include "query/account/findings.h"

void opf_cli_write_findings(const OpfFindings *findings, FILE *stream);

/* Writes the members "finding", "findings" and, for a run with waits, "account". */
void opf_cli_write_findings_json(const OpfFindings *findings, OpfJsonWriter *json);

/* Writes the member "holder", if the wait has one. */
void opf_cli_write_holder_json(const OpfProfile *profile, const OpfWait *wait, OpfJsonWriter *json);
