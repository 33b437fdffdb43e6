#include "account/java-waits.h"

#define DEEPEST_FRAME 16

#define ROW(type, table, index) ((const type *)opf_builder_row(builder, OPF_TABLE_##table, index))

static const struct {
  const char *start;
  OpfCauseKind kind;
} waiters[] = {
    {"java.lang.Thread.sleep", OPF_CAUSE_SLEEP},
    {"java.lang.Thread.join(", OPF_CAUSE_THREAD},
    /* After main() it waits for the program's other threads. */
    {"jni_DestroyJavaVM", OPF_CAUSE_THREAD},
    {"java.lang.ProcessImpl.waitFor(", OPF_CAUSE_CHILD},
    {"ObjectMonitor::enter", OPF_CAUSE_LOCK},
    {"java.util.concurrent.locks.ReentrantLock.lock(", OPF_CAUSE_LOCK},
    {"java.util.concurrent.locks.ReentrantReadWriteLock$", OPF_CAUSE_LOCK},
};

OpfCauseKind opf_java_wait_kind(const OpfBuilder *builder, OpfStackId place, OpfCauseKind seen)
{
  for (guint depth = 0;
       seen == OPF_CAUSE_CONDITION && place != OPF_NONE && depth < DEEPEST_FRAME;) {
    const OpfStack *stack = ROW(OpfStack, STACKS, place);
    const OpfFrame *frame = ROW(OpfFrame, FRAMES, stack->frame);

    for (OpfLocationId id = frame->location; id != OPF_NONE;) {
      const OpfLocation *location = ROW(OpfLocation, LOCATIONS, id);
      const char *name = ROW(OpfFunction, FUNCTIONS, location->function)->name;
      for (gsize i = 0; i < G_N_ELEMENTS(waiters); i++)
        if (g_str_has_prefix(name, waiters[i].start))
          return waiters[i].kind;
      id = location->inlined_into;
    }
    depth += ROW(OpfModule, MODULES, frame->module)->kind != OPF_MODULE_KERNEL;
    place = stack->parent;
  }
  return seen;
}
