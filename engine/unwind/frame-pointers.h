/* Judges the frames of a call chain that the kernel made by following frame pointers. */
#pragma once

#include "unwind/table.h"

typedef enum {
  OPF_FRAME_POINTER_KEPT,    /* or nothing says otherwise: the next frame is the caller */
  OPF_FRAME_POINTER_PASSED,  /* it is still some caller's, so the chain skips that one */
  OPF_FRAME_POINTER_REUSED,  /* the register holds something else, so the rest of the chain is noise
                              */
  OPF_FRAME_POINTER_AT_ROOT, /* the frame starts a program or a thread */
} OpfFramePointer;

/* `address` is the file's, and in a caller lies inside the call. */
OpfFramePointer opf_frame_pointer_at(OpfUnwindTable *table, guint64 address, gboolean is_caller);
