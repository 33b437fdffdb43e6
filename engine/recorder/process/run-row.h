/* The row that describes a run which begins now, on this machine. */
#pragma once

#include "model/builder.h"
#include "recorder/options.h"

/* Adds `row` with the date, the machine's facts and the folder of the options' command. */
OpfRunId opf_add_run_row(OpfBuilder *builder, const OpfRecordOptions *options, OpfRun row);
