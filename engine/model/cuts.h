/* Why a stack was cut. The frame of a function with OPF_FUNCTION_TRUNCATED has the cause in the
 * place of an address, or OPF_NO_ADDRESS where it is not known. Captures store these numbers. */
#pragma once

typedef enum {
  OPF_CUT_UNKNOWN,
  OPF_CUT_SHORT_COPY,       /* a larger copy of the stack may reach the root */
  OPF_CUT_DEEP_STACK,       /* even the largest would not */
  OPF_CUT_UNWRITTEN_PAGE,   /* the kernel's copy stopped at a page that was never written */
  OPF_CUT_DEPTH_LIMIT,      /* of the recording, or of the kernel's call chains */
  OPF_CUT_NO_TABLES,        /* neither tables, instructions nor frame pointers led on */
  OPF_CUT_NO_CODE,          /* the same, in code that could not be read */
  OPF_CUT_NO_FRAME_POINTER, /* in the kernel's call chain */
  OPF_CUT_OTHER_STACK,      /* the callers are on a stack that the thread had switched from */
  OPF_CUT_VARYING_FRAME,    /* of a sleeping thread, whose registers cannot be read */
  OPF_N_CUTS,
} OpfCut;
