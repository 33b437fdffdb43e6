#include "account/waiters.h"

#define ROW(type, table, index) ((const type *)opf_builder_row(builder, OPF_TABLE_##table, index))

OpfCauseKind opf_waiters_find(const OpfWaiter *waiters, guint n_frames, const OpfBuilder *builder,
                              OpfStackId place, OpfCauseKind guess)
{
  for (guint depth = 0; place != OPF_NONE && depth < n_frames;) {
    const OpfStack *stack = ROW(OpfStack, STACKS, place);
    const OpfFrame *frame = ROW(OpfFrame, FRAMES, stack->frame);

    for (OpfLocationId id = frame->location; id != OPF_NONE;) {
      const OpfLocation *location = ROW(OpfLocation, LOCATIONS, id);
      const char *name = ROW(OpfFunction, FUNCTIONS, location->function)->name;
      for (gsize i = 0; waiters[i].part; i++)
        if (strstr(name, waiters[i].part))
          return waiters[i].kind;
      id = location->inlined_into;
    }
    depth += ROW(OpfModule, MODULES, frame->module)->kind != OPF_MODULE_KERNEL;
    place = stack->parent;
  }
  return guess;
}
