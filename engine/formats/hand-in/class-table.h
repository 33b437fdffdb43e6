/* The teacher's table, with a row for each OpfHandedIn of `reports`. Errors in writing are left in
 * the stream. */
#pragma once

#include <stdio.h>

#include "formats/hand-in/handed-in.h"

/* The HTML page has this near its start. */
#define OPF_CLASS_TABLE_MARK "<html class=\"class-table\""

/* Without the answers, which would not fit. */
void opf_class_table_write_text(const GPtrArray *reports, FILE *stream);

void opf_class_table_write_csv(const GPtrArray *reports, FILE *stream);

/* The table, and then for each lab each question with everybody's answers. */
void opf_class_table_write_html(const GPtrArray *reports, FILE *stream);
