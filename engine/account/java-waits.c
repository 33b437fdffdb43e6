#include "account/java-waits.h"

#include "account/waiters.h"

#define DEEPEST_FRAME 16

static const OpfWaiter waiters[] = {
    {"java.lang.Thread.sleep", OPF_CAUSE_SLEEP},
    {"java.lang.Thread.join(", OPF_CAUSE_THREAD},
    /* After main() it waits for the program's other threads. */
    {"jni_DestroyJavaVM", OPF_CAUSE_THREAD},
    {"java.lang.ProcessImpl.waitFor(", OPF_CAUSE_CHILD},
    {"ObjectMonitor::enter", OPF_CAUSE_LOCK},
    {"java.util.concurrent.locks.ReentrantLock.lock(", OPF_CAUSE_LOCK},
    {"java.util.concurrent.locks.ReentrantReadWriteLock$", OPF_CAUSE_LOCK},
    {NULL},
};

OpfCauseKind opf_java_wait_kind(const OpfBuilder *builder, OpfStackId place, OpfCauseKind seen)
{
  return seen == OPF_CAUSE_CONDITION
             ? opf_waiters_find(waiters, DEEPEST_FRAME, builder, place, seen)
             : seen;
}
