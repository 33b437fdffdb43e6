/* Works out what a thread waits for from its system call. */
#pragma once

#include "recorder/process/watch/look.h"

/* Fills in the members from `kind` on. */
void opf_look_find_cause(OpfLook *look);

/* The thread of the process that holds a lock, or 0. `address` is a look's `holder_address`. */
guint32 opf_look_read_holder(guint32 pid, guint32 tid, guint64 address);
