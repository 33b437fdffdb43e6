/* A boot's units as tables. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/boot/unit-chart.h"

/* The notable steps that the boot waited for, in their order. */
OpfSheet *opf_boot_chain_sheet_new(const OpfBoot *boot);

/* First the units that held up the boot longest, then those that took longest. The profile must
 * have a boot. */
OpfSheet *opf_unit_sheet_new(const OpfProfile *profile);
