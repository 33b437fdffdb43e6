#include "perf/marks.h"

#include "model/folding.h"

void opf_marks_init(OpfMarks *marks, OpfBuilder *builder)
{
  *marks = (OpfMarks){builder, .inferred = OPF_NONE, .gap = OPF_NONE, .late = OPF_NONE};
  memset(marks->roots, 0xff, sizeof marks->roots);
}

static OpfFrameId add_mark(OpfMarks *marks, const char *name, OpfFunctionFlags flags,
                           guint64 address)
{
  OpfModuleId module = opf_builder_no_module(marks->builder);
  OpfFrame frame = {address, module,
                    opf_builder_named_location(marks->builder, module, name, flags)};
  return opf_builder_add(marks->builder, OPF_TABLE_FRAMES, &frame);
}

OpfStackId opf_marks_root(OpfMarks *marks, OpfCut cause)
{
  if (marks->roots[cause] == OPF_NONE)
    marks->roots[cause] = opf_builder_stack(
        marks->builder, OPF_NONE, add_mark(marks, "[truncated]", OPF_FUNCTION_TRUNCATED, cause));
  return marks->roots[cause];
}

OpfFrameId opf_marks_inferred(OpfMarks *marks)
{
  if (marks->inferred == OPF_NONE)
    marks->inferred = add_mark(marks, "[inferred]", OPF_FUNCTION_INFERRED, OPF_NO_ADDRESS);
  return marks->inferred;
}

OpfFrameId opf_marks_late(OpfMarks *marks)
{
  if (marks->late == OPF_NONE)
    marks->late = add_mark(marks, OPF_FUNCTION_READ_LATE, OPF_FUNCTION_INFERRED, OPF_NO_ADDRESS);
  return marks->late;
}

OpfFrameId opf_marks_gap(OpfMarks *marks)
{
  if (marks->gap == OPF_NONE)
    marks->gap =
        add_mark(marks, "[missing callers]", OPF_FUNCTION_TRUNCATED, OPF_CUT_NO_FRAME_POINTER);
  return marks->gap;
}
