/* A running virtual machine, HotSpot or V8, whose frames are named from its own memory. It needs no
 * option for that, and notices nothing. Use it on the builder's thread. */
#pragma once

#include "model/builder.h"
#include "symbols/elf/binary.h"

typedef struct OpfVm OpfVm;

/* Copies from the memory of a running thread, and returns how many bytes it could. */
typedef gsize (*OpfVmRead)(guint32 tid, guint64 address, void *bytes, gsize size);

/* A native frame. Only Java needs r13, and so x86-64. */
typedef struct {
  guint64 pc, sp;
  guint64 fp, r13;       /* 0 if unknown */
  gboolean interrupted;  /* `pc` is the next instruction to run, and no return address */
  gboolean is_generated; /* its code is in no file */
  gboolean (*read_stack)(gpointer stack, guint64 address, guint64 *word);
  gpointer stack;
} OpfVmFrame;

typedef struct {
  OpfFrameId frame;   /* OPF_NONE if the machine has no name for it */
  guint64 pc, sp, fp; /* the caller's; `pc` is 0 if the machine does not tell them */
} OpfVmStep;

/* The machine in a binary that a process has mapped with `bias`, or NULL. `builder` must outlive
 * it. */
OpfVm *opf_vm_new(OpfBuilder *builder, OpfBinary *binary, guint64 bias, guint32 pid, OpfVmRead read,
                  gboolean keeps_source);
void opf_vm_free(OpfVm *vm);

/* Says whose stack the next steps are on, and when it was copied. */
void opf_vm_begin_stack(OpfVm *vm, guint32 tid, guint64 time);

OpfVmStep opf_vm_step(OpfVm *vm, const OpfVmFrame *frame);
