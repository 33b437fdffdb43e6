/* What several writers share. */
#pragma once

#include "formats/export.h"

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
