#include "unwind/go.h"

#include "unwind/link.h"

/* The functions that switch stacks are called from frames no larger than this. */
#define LARGEST_FRAME 1024

/* The switch leaves the frame pointer alone, so its chain leads from one stack to the other. Go's
 * tables never mention that register: it may still point at a frame further in. */
static gboolean find_record(OpfWalk *walk, guint64 *record)
{
  guint fp = opf_walk_instructions(walk)->fp;
  guint64 outer;

  if (!opf_walk_knows(walk, fp))
    return FALSE;
  for (*record = walk->registers.values[fp];
       *record >= walk->stack_start && *record <= opf_walk_sp(walk); *record = outer)
    if (!opf_walk_read(walk, *record, &outer) || outer == *record ||
        (outer >= walk->stack_start && outer < *record))
      return FALSE;
  return TRUE;
}

/* Whether a return address in `slot` belongs to the frame whose record is at `record`. */
static gboolean fits_record(OpfWalk *walk, guint64 slot, guint64 address, guint64 record)
{
  const OpfCodeRange *range = opf_walk_find_code(walk, address - 1);
  if (!range || !opf_code_range_has_file(range))
    return FALSE;

  const OpfRule *rule = opf_unwind_table_rule(range->table, address - 1 - range->bias);
  return rule->kind < OPF_RULE_SIMPLE ||
         slot + (guint64)rule->cfa_operand == record + walk->word_size;
}

gboolean opf_walk_leave_system_stack(OpfWalk *walk, OpfUnwoundFrame *frame)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  guint64 word = set->word_size, record, address;

  if (set->machine != EM_X86_64 || !find_record(walk, &record))
    return opf_walk_end(walk, OPF_UNWIND_OTHER_STACK);
  frame->sp = record;

  /* From Go 1.21 the record is that of the switching function itself. Before, it is its caller's,
   * and the return address lies below that caller's locals. */
  for (guint64 slot = record + word; record + word - slot <= LARGEST_FRAME; slot -= word) {
    if (!opf_walk_read(walk, slot, &address))
      break;
    if (opf_walk_link(walk, address, frame->address) == OPF_LINK_PROVEN &&
        (slot > record || fits_record(walk, slot, address, record))) {
      guint64 outer = record;
      /* The goroutine may be on a visit itself, when it asks for the time. */
      gboolean has_outer = slot < record || opf_walk_read(walk, record, &outer);
      walk->registers = (OpfRegisters){walk->registers.architecture, address};
      opf_walk_set(walk, set->sp, slot + word);
      if (has_outer)
        opf_walk_set(walk, set->fp, outer);
      walk->interrupted = FALSE;
      return TRUE;
    }
  }
  return opf_walk_end(walk, OPF_UNWIND_OTHER_STACK);
}
