#include "broker/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "broker/event.h"
#include "broker/files.h"
#include "broker/filter.h"

bool opf_broker_is_well_formed(const OpfBrokerRequest *request, int fd)
{
  OpfBrokerRequest used;
  bool valid = fd < 0;

  memset(&used, 0, sizeof used);
  used.version = OPF_BROKER_VERSION;
  used.operation = request->operation;
  switch (request->operation) {
  case OPF_BROKER_EVENT:
    used.attr = request->attr;
    used.pid = request->pid;
    used.cpu = request->cpu;
    if (request->attr.type == PERF_TYPE_TRACEPOINT && opf_broker_is_filter(request->address))
      used.address = request->address;
    valid = true;
    break;
  case OPF_BROKER_MAPPED_FILE:
    used.address = request->address;
    /* fall through */
  case OPF_BROKER_MAPS:
    used.pid = request->pid;
    valid = valid && used.pid > 0;
    break;
  case OPF_BROKER_TRACEPOINT_ID:
    memcpy(used.name, request->name, strnlen(request->name, sizeof used.name - 1));
    valid = valid && opf_broker_is_tracepoint_name(used.name);
    break;
  case OPF_BROKER_KALLSYMS:
  case OPF_BROKER_TRACEPOINTS:
    break;
  default:
    return false;
  }
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): every bit is meant */
  return valid && memcmp(&used, request, sizeof used) == 0;
}

/* Leaving root also drops every effective capability. The real and saved ids stay root's, so the
 * caller can neither signal nor trace the broker meanwhile. */
static void act_as(uid_t uid, gid_t gid)
{
  int saved = errno;
  if (seteuid(0) < 0 || setegid(gid) < 0 || seteuid(uid) < 0)
    abort();
  errno = saved;
}

/* Root passes the kernel's ptrace check for any process, so the broker takes it as the caller. */
static bool check_process(const OpfBrokerGrant *grant, int process, OpfBrokerRefusal *refusal)
{
  act_as(grant->uid, grant->gid);
  bool allowed = opf_broker_may_trace(process);
  act_as(0, 0);
  if (!allowed && errno == EACCES)
    *refusal = OPF_BROKER_NOT_YOURS;
  return allowed;
}

/* An event that counts nothing. The kernel hangs it up when its thread ends or runs a set-id
 * program, which shows even if the thread has become traceable again by the next check. */
typedef struct {
  int fd;
  void *page; /* without a mapping, poll() always reports a hang-up */
} Witness;

static bool witness_start(Witness *witness, pid_t pid)
{
  const struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                       .size = sizeof attr,
                                       .config = PERF_COUNT_SW_DUMMY,
                                       .disabled = 1};

  witness->fd = opf_broker_open_event(&attr, pid, -1, -1);
  if (witness->fd >= 0)
    witness->page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, witness->fd, 0);
  return witness->page != MAP_FAILED;
}

static bool witness_is_attached(const Witness *witness)
{
  struct pollfd state = {.fd = witness->fd};
  bool attached = poll(&state, 1, 0) == 0;

  errno = ESRCH;
  return attached;
}

static void witness_end(const Witness *witness)
{
  if (witness->page != MAP_FAILED)
    munmap(witness->page, getpagesize());
  opf_broker_close(witness->fd);
}

static int open_in_process(const OpfBrokerGrant *grant, const OpfBrokerRequest *request,
                           int process, int group_fd)
{
  if (request->operation == OPF_BROKER_EVENT)
    return opf_broker_open_event(&request->attr, request->pid, request->cpu, group_fd);
  if (request->operation == OPF_BROKER_MAPS)
    return openat(process, "maps", O_RDONLY | O_CLOEXEC);

  /* Only root can find the file, but the narrow grant reads none that the caller could not. */
  int handle = opf_broker_find_mapped_file(process, request->address);
  if (!grant->whole_system)
    act_as(grant->uid, grant->gid);
  int fd = opf_broker_reopen_regular(handle);
  act_as(0, 0);
  return fd;
}

/* The second check shows that the witness sits on the caller's process and not on a later owner of
 * its number. The third and the witness show that it stayed the caller's throughout. */
static int open_in_own_process(const OpfBrokerGrant *grant, const OpfBrokerRequest *request,
                               int process, int group_fd, OpfBrokerRefusal *refusal)
{
  Witness witness = {-1, MAP_FAILED};
  int fd = -1;

  if (check_process(grant, process, refusal) && witness_start(&witness, request->pid) &&
      check_process(grant, process, refusal))
    fd = open_in_process(grant, request, process, group_fd);
  if (fd >= 0 && !(check_process(grant, process, refusal) && witness_is_attached(&witness))) {
    opf_broker_close(fd);
    fd = -1;
  }
  witness_end(&witness);
  return fd;
}

static int serve_process(const OpfBrokerGrant *grant, const OpfBrokerRequest *request, int group_fd,
                         OpfBrokerRefusal *refusal)
{
  int process = opf_broker_open_process(request->pid);
  if (process < 0)
    return -1;

  int fd = grant->whole_system ? open_in_process(grant, request, process, group_fd)
                               : open_in_own_process(grant, request, process, group_fd, refusal);
  opf_broker_close(process);
  return fd;
}

static int serve_event(const OpfBrokerGrant *grant, const OpfBrokerRequest *request, int group_fd,
                       OpfBrokerRefusal *refusal)
{
  OpfBrokerRefusal verdict = opf_broker_judge_event(&request->attr, request->pid, request->cpu);

  if (grant->whole_system && verdict != OPF_BROKER_NEVER)
    return opf_broker_set_filter(
        opf_broker_open_event(&request->attr, request->pid, request->cpu, group_fd),
        request->address);
  if (verdict == OPF_BROKER_NOT_REFUSED)
    return serve_process(grant, request, group_fd, refusal);
  *refusal = verdict;
  errno = EACCES;
  return -1;
}

int opf_broker_serve(const OpfBrokerGrant *grant, const OpfBrokerRequest *request, int group_fd,
                     OpfBrokerRefusal *refusal)
{
  switch (request->operation) {
  case OPF_BROKER_EVENT:
    return serve_event(grant, request, group_fd, refusal);
  case OPF_BROKER_KALLSYMS:
    return opf_broker_open_kallsyms();
  case OPF_BROKER_TRACEPOINTS:
    return opf_broker_open_tracepoints();
  case OPF_BROKER_TRACEPOINT_ID:
    return opf_broker_open_tracepoint_id(request->name);
  default:
    return serve_process(grant, request, -1, refusal);
  }
}
