/* What the parts of the HTML report share. Errors in writing are left in the stream. */
#pragma once

#include "events/counters.h"
#include "present/export.h"
#include "present/messages/warnings.h"
#include "present/sheets/sheet.h"
#include "query/account/findings.h"
#include "query/compare/compare.h"

/* What was found out about one of the report's runs. */
typedef struct {
  const char *title; /* "Before" or "After"; NULL in a report of one run */
  const OpfFilter *filter;
  OpfTree *tree;
  OpfFindings *findings;
  OpfSheet *functions;
  GPtrArray *site_costs; /* one OpfSiteCosts */
  OpfWarnings *warnings;
  OpfCounterSummary *counters;
} OpfReportSide;

typedef struct {
  const OpfExport *request;
  OpfComparison *comparison; /* NULL in a report of one run */
  OpfComparison *own_comparison;
  OpfReportSide sides[2]; /* any baseline comes first */
  guint n_sides;
} OpfReport;

/* The parts. Each writes nothing if it has nothing to say. */
void opf_html_findings(const OpfFindings *findings, FILE *stream);
void opf_html_stalls(const OpfReport *report, FILE *stream);
void opf_html_memory(const OpfReport *report, FILE *stream);
void opf_html_lab(const OpfReport *report, FILE *stream);
void opf_html_latency(const OpfReport *report, FILE *stream);
void opf_html_waits(const OpfReport *report, FILE *stream);
void opf_html_marks(const OpfReport *report, FILE *stream);
void opf_html_comparison(const OpfReport *report, FILE *stream);
void opf_html_source_changes(const OpfReport *report, FILE *stream);
void opf_html_hot_lines(const OpfReport *report, FILE *stream);
void opf_html_counters(const OpfReport *report, FILE *stream);
void opf_html_runs(const OpfReport *report, FILE *stream);

/* Writes an element around any text. `class` may be NULL. */
void opf_html_element(FILE *stream, const char *tag, const char *class, const char *text);

/* All that comes before the <body>. `class` is that of the whole page. */
void opf_html_head(FILE *stream, const char *title, const char *class);

/* A <p> for each line of what a person has typed. */
void opf_html_paragraphs(FILE *stream, const char *text);

/* Opens a <section> with a heading and, unless that is NULL, a line on how to read it. */
void opf_html_begin_section(FILE *stream, const char *id, const char *title, const char *help);

/* The side's title as a heading, if it has one. */
void opf_html_side_heading(FILE *stream, const OpfReportSide *side);

/* Opens a <table> with a column of names, and one for each side. */
void opf_html_begin_sides_table(FILE *stream, const OpfReport *report, const char *class);

/* A bar whose length shows `part` as a share of `whole`. */
void opf_html_bar(FILE *stream, const char *class, double part, double whole);

/* The first rows of a sheet, as a table. */
void opf_html_sheet(FILE *stream, const OpfSheet *sheet);

void opf_html_flame_graph(FILE *stream, const OpfTree *tree);

/* The lines of a source file that the profile holds, or NULL. The caller frees. */
GStrv opf_html_source_lines(const OpfReport *report, const OpfFile *file);

/* Ends a row of a table of source with a number and one of those lines. */
void opf_html_end_source_row(FILE *stream, guint32 number, const char *line);

/* A row of such a table that stands for lines that are left out. */
void opf_html_source_gap(FILE *stream);
