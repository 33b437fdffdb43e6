/* The rows of a boot's stages and units. */
#pragma once

#include "query/boot/unit-chart.h"
#include "views/timeline/time-rows.h"

/* These take the rows that are not those of processes. */
char *opf_unit_row_name(const OpfUnitRow *row);
void opf_unit_row_paint(const OpfBoot *boot, const OpfUnitRow *row, const OpfPlot *plot,
                        cairo_t *cr);

/* Adds lines as for OpfTimeRowSource.describe. */
void opf_unit_row_describe(const OpfBoot *boot, const OpfUnitRow *row, GPtrArray *lines);

/* Says why a row of the machine's load is empty at first. */
void opf_boot_paint_unrecorded(const OpfBoot *boot, const OpfPlot *plot, cairo_t *cr);

/* A new one, as in widgets/legend.h. */
GPtrArray *opf_unit_rows_legend(const OpfTheme *theme);
