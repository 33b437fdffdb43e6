/* A lab's program checks its own result, and tells of a wrong one by its exit status. */
#pragma once

#include "recorder/process/control.h"

/* Adds a warning if the run, which has its outcome, ended with the option `wrong_answer_status`. */
void opf_note_wrong_answer(OpfControl *control, OpfBuilder *builder,
                           const OpfRecordOptions *options, OpfRunId run);
