/* What opflame-keeper, the command's parent, says to the recorder and to the client. Each has a
 * SOCK_SEQPACKET link of its own, so the client keeps track of the command if the recorder dies. */
#pragma once

#include <glib.h>
#include <sys/resource.h>
#include <sys/types.h>

typedef enum {
  OPF_KEEPER_FORKED,        /* `value` is the errno if `command` is -1 */
  OPF_KEEPER_ENDED,         /* the command has; `value` is as wait() gives it */
  OPF_KEEPER_MISSED_SIGNAL, /* answers OPF_KEEPER_CHECK_SIGNAL; `value` is the signal */
  OPF_KEEPER_LOST,          /* from the leader of its session, which keeps the link open */
} OpfKeeperNewsKind;

typedef struct {
  OpfKeeperNewsKind kind;
  int value;
  pid_t command, keeper;
  pid_t root;    /* the ancestor of the whole family: the keeper, or the leader of its session */
  pid_t session; /* that the command starts in */

  /* With OPF_KEEPER_ENDED. */
  gboolean has_family; /* other processes are left, so the keeper stays */
  int interruption;    /* the last signal to end that its whole process group was sent, or 0 */
  struct rusage usage;
} OpfKeeperNews;

typedef enum {
  /* The client got a signal. Did its whole process group? There is an answer only if not. */
  OPF_KEEPER_CHECK_SIGNAL,
  /* From now on, stop and continue the client whenever the command stops and continues. */
  OPF_KEEPER_SHARE_STOPS,
  /* Only to opflame-remote: opf_program_end() and opf_program_signal_command(). */
  OPF_KEEPER_END,
  OPF_KEEPER_SIGNAL_COMMAND,
} OpfKeeperRequestKind;

/* Only the client sends these. */
typedef struct {
  OpfKeeperRequestKind kind;
  int signal_number;
  pid_t sender; /* of the signal; 0 for the terminal */
} OpfKeeperRequest;

/* For a command on another machine, opflame-remote takes the keeper's place. It sends these: what
 * the client on that machine knows of the program. */
typedef struct {
  int missed_signal; /* if this is not 0, it is all the news */
  guint32 state;     /* OpfProgramState */
  gboolean has_command;
  pid_t pid; /* on that machine, so never to be signalled here */
  int status, end_signal;
  char name[256];
} OpfRemoteNews;
