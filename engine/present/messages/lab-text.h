/* How far a student has come with a lab, in words. */
#pragma once

#include "query/lab-goal.h"

/* "Goal reached". */
const char *opf_lab_outcome_title(OpfLabOutcome outcome);

/* The figures and the goal, or what went wrong; plain text that may be empty. The caller frees. */
char *opf_lab_result_text(const OpfLabResult *result);
