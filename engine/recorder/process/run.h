/* One recording, from the request to the finished capture. */
#pragma once

#include "recorder/process/command.h"

/* Takes over `request`, and tells the client of the end. */
void opf_run(OpfControl *control, OpfAccess *access, OpfRequest *request);
