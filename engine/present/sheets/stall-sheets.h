/* Stalls as tables. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/timing/stalls.h"

/* A row for each of `list`, and for each of `groups`. */
OpfSheet *opf_stall_sheet_new(const OpfStalls *stalls);
OpfSheet *opf_stall_group_sheet_new(const OpfStalls *stalls);

/* The stall that a row of either stands for: of a group, its worst. */
const OpfStall *opf_stall_sheet_get(const OpfSheet *sheet, guint32 row);
