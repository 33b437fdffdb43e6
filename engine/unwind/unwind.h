/* Follows a stack from registers and a copy of its top. It knows nothing of processes. */
#pragma once

#include "symbols/jit/vm.h"
#include "unwind/registers.h"
#include "unwind/table.h"

#define OPF_CACHE_LINE_BYTES 64

/* An executable mapping. */
typedef struct {
  guint64 start, end;
  guint64 bias;          /* see opf_binary_mapping_bias() */
  OpfUnwindTable *table; /* NULL if the code cannot be read: frame pointers are used */
  gpointer owner;        /* the caller's own, handed back with each frame */
} OpfCodeRange;

/* Fills `range` and returns TRUE if `address` is in executable memory. The last few answers are
 * remembered for the length of one stack. */
typedef gboolean (*OpfFindCode)(guint64 address, OpfCodeRange *range, gpointer data);

typedef struct {
  guint64 address; /* at run time; in a caller, the return address less one */
  gpointer owner;  /* of its range; NULL if there is none, which only the first frame can be */
  /* Numbers the distinct addresses of the range's table from 0 up, so that an array can hold what
   * the caller knows of each. G_MAXUINT32 without a file. */
  guint32 key;
  guint64 sp;
  guint32 named; /* the OpfFrameId that a virtual machine gave it, plus one; or 0 */
} OpfUnwoundFrame;

typedef enum {
  OPF_UNWIND_ROOT,         /* the stack is whole */
  OPF_UNWIND_OUT_OF_STACK, /* a larger copy might have helped */
  OPF_UNWIND_LOST,         /* neither rules, instructions nor frame pointers led on */
  OPF_UNWIND_AMBIGUOUS,    /* a register was not known, and the stack did not tell its value */
  OPF_UNWIND_OTHER_STACK,  /* the callers are on a stack that the thread has switched from */
  OPF_UNWIND_TOO_DEEP,     /* `frames` is full */
} OpfUnwindEnd;

typedef struct {
  OpfFindCode find_code;
  gpointer data;
  OpfUnwoundFrame *frames;  /* filled with the innermost first */
  guint capacity;           /* at least 1 */
  gboolean with_tail_calls; /* add the functions that left by a jump, where the code proves it */
  /* NULL, or reads the stack outside the copy, as it is now. Every return address is then checked,
   * unless the stack is read exactly as it was when the copy was made. */
  OpfReadMemory read_stack;
  gpointer stack_data;
  gboolean is_read_exactly;
  guint n_frames;  /* set by opf_unwind(), to at least 1 */
  guint64 last_sp; /* set too: the stack pointer of the outermost frame reached */
  /* Set too: the innermost frame that is likely but not proven, or G_MAXUINT. */
  guint first_inferred;
  guint64 unread;        /* set too: after OPF_UNWIND_OUT_OF_STACK, an address that was needed */
  OpfVm *vm;             /* given: the one that runs in the process, or NULL */
  gboolean met_capacity; /* set too: a larger `capacity` might have given another answer */
} OpfUnwinder;

/* `stack` holds `size` bytes from the stack pointer up. Only the words that are needed are read. */
OpfUnwindEnd opf_unwind(OpfUnwinder *unwinder, const OpfRegisters *registers, const void *stack,
                        gsize size);
