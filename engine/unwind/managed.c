#include "unwind/managed.h"

#define X86_64_R13 13

static gboolean read_stack(gpointer walk, guint64 address, guint64 *word)
{
  return opf_walk_read(walk, address, word);
}

static guint64 value_or_zero(const OpfWalk *walk, guint number)
{
  return opf_walk_knows(walk, number) ? walk->registers.values[number] : 0;
}

gboolean opf_walk_step_in_vm(OpfWalk *walk, const OpfCodeRange *range, OpfUnwoundFrame *frame,
                             guint32 *named)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  const OpfVmFrame here = {walk->registers.pc,
                           opf_walk_sp(walk),
                           value_or_zero(walk, set->fp),
                           value_or_zero(walk, X86_64_R13),
                           walk->interrupted,
                           !opf_code_range_has_file(range),
                           read_stack,
                           walk};

  walk->end = OPF_UNWIND_LOST;
  OpfVmStep step = opf_vm_step(walk->unwinder->vm, &here);
  *named = step.frame + 1;
  *frame = (OpfUnwoundFrame){opf_walk_address(walk), range->owner, OPF_NONE, here.sp, *named};
  if (step.pc == 0)
    return FALSE;

  walk->registers.known = 0;
  opf_walk_set(walk, set->sp, step.sp);
  if (step.fp != 0)
    opf_walk_set(walk, set->fp, step.fp);
  walk->registers.pc = step.pc;
  walk->interrupted = FALSE;
  return TRUE;
}
