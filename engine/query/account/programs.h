/* The time of the other programs that a command ran, as in a build or a script. */
#pragma once

#include "query/account/run-account.h"

/* One process, or all those that have one name. */
typedef struct {
  OpfProcessId process; /* the longest */
  guint32 n_processes;
  double time; /* of the wall clock */
} OpfProgramTime;

/* Those with `least` of the wall clock or more, as OpfProgramTime. It leaves out the ones for which
 * there is more to say: the user's own programs, and one that mostly waits or is in the kernel. */
GArray *opf_long_programs(const OpfRunAccount *account, double least);

/* A process's name, with the source file that it works on: "cc1plus parser.cpp". No other argument
 * is given, as it may be a secret. The caller frees. */
char *opf_process_label(const OpfProfile *profile, OpfProcessId id);
