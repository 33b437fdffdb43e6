/* The functions with which programs ask for events, and where a process has them. */
#pragma once

#include "perf/session.h"
#include "timing/turns.h"

#define OPF_N_POLL_FUNCTIONS 11
#define OPF_N_POLL_ARGUMENTS 4

/* Functions go by their numbers, and the lower ones are more likely to be a loop's. */
typedef struct {
  guint64 addresses[OPF_N_POLL_FUNCTIONS]; /* 0 where the process has none */
  guint32 called;                          /* a bit for each that some file refers to */
} OpfPollPlaces;

/* Remembers what it has read of each file. */
typedef struct OpfPollFinder OpfPollFinder;

OpfPollFinder *opf_poll_finder_new(void);
void opf_poll_finder_free(OpfPollFinder *finder);
OpfPollPlaces opf_poll_finder_find(OpfPollFinder *finder, OpfPerfSession *session, guint32 pid);

/* The function that makes this system call, or OPF_NONE. */
guint opf_poll_function_of_system_call(guint64 number);

OpfPollKind opf_poll_function_kind(guint function);

/* A call of a function, or the system call that it makes. */
OpfPoll opf_poll_of_call(guint function, const guint64 arguments[OPF_N_POLL_ARGUMENTS], guint64 sp);

OpfCallerKind opf_poll_caller_kind(const OpfModule *module);
