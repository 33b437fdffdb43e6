/* The frames that say what is not known about a stack. Private to engine/perf. */
#pragma once

#include "model/builder.h"
#include "model/cuts.h"

/* Each is added to the builder when it is first needed. */
typedef struct {
  OpfBuilder *builder;
  OpfStackId roots[OPF_N_CUTS];
  OpfFrameId inferred, gap, late;
} OpfMarks;

void opf_marks_init(OpfMarks *marks, OpfBuilder *builder);

/* The "[truncated]" root. */
OpfStackId opf_marks_root(OpfMarks *marks, OpfCut cause);

/* "[inferred]", whose callers are likely but not proven. */
OpfFrameId opf_marks_inferred(OpfMarks *marks);

/* "[read late]", under which the Python frames are likely but not proven. */
OpfFrameId opf_marks_late(OpfMarks *marks);

/* "[missing callers]", in the place of one or more frames that are known to be left out. */
OpfFrameId opf_marks_gap(OpfMarks *marks);
