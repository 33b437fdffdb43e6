/* What passes between the broker and its client, over a SOCK_SEQPACKET pair on the broker's
 * standard input. The broker speaks first, with an empty reply. After that each request gets one
 * reply, which carries a descriptor unless it holds an error. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

/* Changes whenever a message does. */
#define OPF_BROKER_VERSION 1

/* The broker's only argument, by which pkexec also picks the polkit action. */
#define OPF_BROKER_ARGUMENT_OWN "own-processes"
#define OPF_BROKER_ARGUMENT_SYSTEM "system"

/* A tracepoint's "group:name" with its NUL. */
#define OPF_BROKER_MAX_NAME_BYTES 256

typedef enum {
  OPF_BROKER_EVENT = 1,     /* attr, pid, cpu; a group's leader comes as a descriptor */
  OPF_BROKER_KALLSYMS,      /* no fields */
  OPF_BROKER_MAPS,          /* pid */
  OPF_BROKER_MAPPED_FILE,   /* pid, address */
  OPF_BROKER_TRACEPOINTS,   /* no fields */
  OPF_BROKER_TRACEPOINT_ID, /* name */
} OpfBrokerOperation;

/* The fields that an operation does not use must be zero. There is no padding. */
typedef struct {
  uint32_t version;
  uint32_t operation;
  int32_t pid;
  int32_t cpu;
  uint64_t address; /* or in the event of a tracepoint, a filter: see broker/filter.h */
  char name[OPF_BROKER_MAX_NAME_BYTES];
  struct perf_event_attr attr;
} OpfBrokerRequest;

/* Why the broker itself said no. */
typedef enum {
  OPF_BROKER_NOT_REFUSED,
  OPF_BROKER_MALFORMED,    /* the size, the version, the operation or a field */
  OPF_BROKER_NEVER,        /* an event that no grant covers */
  OPF_BROKER_NEEDS_SYSTEM, /* an event that sees more than its process */
  OPF_BROKER_NOT_YOURS,    /* a process that the caller could not ptrace */
} OpfBrokerRefusal;

typedef struct {
  uint32_t version;
  int32_t error; /* an errno value, or 0 */
  uint32_t refusal;
} OpfBrokerReply;

/* Sends one message, with a copy of `fd` unless that is -1. Returns 0, or -1 with errno. */
int opf_broker_send(int channel, const void *message, size_t size, int fd);

/* Receives one message of exactly `size` bytes, and sets `*fd` to its descriptor or -1. Returns 0,
 * or -1 with errno: EPIPE at the end, EMSGSIZE for another size or several descriptors, EMFILE if
 * a descriptor found no room. */
int opf_broker_receive(int channel, void *message, size_t size, int *fd);

/* Closes `fd` unless it is -1, and keeps errno. */
void opf_broker_close(int fd);
