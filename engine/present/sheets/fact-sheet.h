/* What ran, when and where, as a sheet with the columns "name" and "value". A fact that is not
 * known has no value. */
#pragma once

#include "present/sheets/sheet.h"

/* A sheet without rows. */
OpfSheet *opf_fact_sheet_new(void);
void opf_fact_sheet_add(OpfSheet *sheet, const char *name, const char *value);

/* Adds the facts that `medium` shows. They are about one of the filter's profile's runs, or with
 * OPF_NONE about all together. In the window, a value is a phrase that needs no name. */
void opf_fact_sheet_add_run(OpfSheet *sheet, const OpfFilter *filter, OpfRunId run,
                            OpfMedium medium);
