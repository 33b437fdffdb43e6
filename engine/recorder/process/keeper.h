/* The keeper is the command's parent, and adopts every process that the command's family orphans,
 * so it knows them all at any moment. When its socket to the recorder closes, as by the recorder's
 * death, it ends them. It is a fork of a process with threads, and so makes system calls only. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

/* What the keeper sends: once after the fork, and once at the command's end. */
typedef struct {
  pid_t pid;  /* the command's, or -1 if it could not be forked */
  int status; /* the errno of that failure, and later as wait() gives it */
  struct rusage usage;
} OpfKeeperNews;

/* Turns a new child into the keeper, with `link` as its end of a SOCK_SEQPACKET pair. Returns only
 * in a further child, which is to become the command. Any message makes the keeper leave, and spare
 * whatever still runs. */
void opf_keeper_fork(int link);
