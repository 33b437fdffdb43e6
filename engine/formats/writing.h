/* What several writers share. */
#pragma once

#include "formats/export.h"

/* The request's title, or its default. It lives as long as the request. */
const char *opf_export_title(const OpfExport *request);

/* Whether an expanded stack is inlined into its parent, and so belongs to the same machine frame.
 */
gboolean opf_export_is_inlined(const OpfExpandedStacks *stacks, const OpfExpandedStack *expanded);

/* Turns weights into integers for formats that have no fractions. Times become nanoseconds, and
 * what rounding leaves over goes to the next weight, so that the total stays right. */
typedef struct {
  const char *unit;
  double scale, carry;
} OpfRounder;

OpfRounder opf_rounder(const char *unit);
gint64 opf_rounder_next(OpfRounder *rounder, double weight);

/* The program, as opposed to a library, that most of the weight is under; or OPF_NONE. */
OpfModuleId opf_export_program(const OpfFilter *filter);
