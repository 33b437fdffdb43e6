/* How far a student has come with a lab, in words. */
#pragma once

#include "query/lab-goal.h"

/* "Goal reached". */
const char *opf_lab_outcome_title(OpfLabOutcome outcome);

/* "CPU time". */
const char *opf_lab_measure_title(const char *measure);

/* The figures and the goal, or what went wrong; plain text that may be empty. The caller frees. */
char *opf_lab_result_text(const OpfLabResult *result);
