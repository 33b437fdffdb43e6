/* The account and its waits as sheets. Each keeps a reference to what it shows. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/account/waits.h"

/* A row for each of the waits, in their order. */
OpfSheet *opf_wait_sheet_new(const OpfWaits *waits);

/* The waits of such a sheet, or NULL for any other. */
const OpfWaits *opf_sheet_get_waits(const OpfSheet *sheet);

/* A row for each thread, with the parts of its life. The busiest come first. */
OpfSheet *opf_account_sheet_new(const OpfRunAccount *account);
