/* A comparison in words. All are plain text, which the caller frees. */
#pragma once

#include "query/compare/compare.h"

/* "Elapsed time", "page-faults". */
char *opf_figure_title(const OpfFigureChange *figure);

/* "2.41 s to 190 ms, 12.7 times faster". */
char *opf_figure_verdict(const OpfComparison *comparison, const OpfFigureChange *figure);

/* The verdict and the title of the figure that leads; "" if there is none. */
char *opf_comparison_headline(const OpfComparison *comparison);

/* Where the change is, or why the runs cannot tell; "" if there is nothing to say. */
char *opf_comparison_sentence(const OpfComparison *comparison);

/* Sentences on what was compared: how many runs, and what was left out. Never NULL. */
GStrv opf_comparison_notes(const OpfComparison *comparison);
