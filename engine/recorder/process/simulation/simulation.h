/* A run whose events Valgrind simulates. It opens no perf event, so it needs no permission. */
#pragma once

#include "recorder/process/control.h"

/* As opf_run(). Takes `request`. */
void opf_simulate(OpfControl *control, OpfRequest *request);
