#include "recorder/process/answer.h"

void opf_note_wrong_answer(OpfControl *control, OpfBuilder *builder,
                           const OpfRecordOptions *options, OpfRunId run)
{
  const OpfRun *row = opf_builder_row(builder, OPF_TABLE_RUNS, run);

  if (row->outcome == OPF_OUTCOME_EXITED && row->status != 0 &&
      row->status == options->wrong_answer_status)
    opf_control_notice(control, builder, NULL, "program-failed/wrong-answer");
}
