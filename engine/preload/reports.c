#include "preload/reports.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "preload/lanes.h"
#include "preload/objects.h"
#include "preload/python.h"
#include "preload/stack.h"

#define MAPS_BUFFER_BYTES 65536

/* Only a sanitizer's runtime has this. It must be the first to see the heap and the stack. */
extern size_t __sanitizer_get_allocated_size(const void *block) __attribute__((weak));

/* A forked child finds it zeroed. */
typedef struct {
  uint32_t pid, number;
} Process;

PER_THREAD const void *opf_last_block;
PER_THREAD bool opf_is_busy;
OpfRange opf_loader;
bool opf_mappings_changed;

static PER_THREAD struct {
  uint32_t pid, tid;
} thread;

static bool has_started;
static OpfHeapHeader *header; /* NULL without a recorder */
static Process *process;
static uint32_t last_pid; /* in a forked child, the parent's */
/* Calls from these are parts of an allocation that has been counted. */
static OpfRange allocator, library;

static void identify(OpfHeapRecord *record)
{
  record->pid = LOAD(process->pid);
  record->process = LOAD(process->number);
  /* A child of vfork() works in its parent's memory, and must leave no id of its own there. */
  if (thread.pid != record->pid && syscall(SYS_getpid) == (long)record->pid) {
    thread.tid = (uint32_t)syscall(SYS_gettid);
    thread.pid = record->pid;
  }
  record->tid = thread.pid == record->pid ? thread.tid : record->pid;
}

static void send(OpfHeapRecord record, const char *text, size_t length)
{
  uint32_t size = text ? (uint32_t)(length + 8) / 8 * 8 : 0;
  OpfSlot slot;

  identify(&record);
  if (!opf_slot_take(&slot, header, record.tid, size))
    return;
  if (text)
    memcpy(memset(slot.payload, 0, size), text, length);
  opf_slot_publish(&slot, &record, size);
}

/* Sends the executable ones among the whole lines. Returns the length of those lines. */
static size_t send_mapping_lines(const char *text, size_t size)
{
  const char *line = text;

  for (const char *end; (end = memchr(line, '\n', size - (size_t)(line - text))); line = end + 1) {
    const char *rights = memchr(line, ' ', (size_t)(end - line));
    if (rights && end - rights > 3 && rights[3] == 'x')
      send((OpfHeapRecord){.kind = OPF_HEAP_MAPPING}, line, (size_t)(end - line));
  }
  return (size_t)(line - text);
}

/* The process may be gone by the time that the recorder could read them itself. */
static void send_mappings(void)
{
  char *text = opf_map_zeros(MAPS_BUFFER_BYTES);
  if (!text)
    return;
  long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC), n_read;

  for (size_t size = 0;
       fd >= 0 && (n_read = syscall(SYS_read, fd, text + size, MAPS_BUFFER_BYTES - size)) > 0;) {
    size_t n_sent = send_mapping_lines(text, size + (size_t)n_read);
    size = size + (size_t)n_read - n_sent;
    memmove(text, text + n_sent, size);
  }
  if (fd >= 0)
    syscall(SYS_close, fd);
  syscall(SYS_munmap, text, MAPS_BUFFER_BYTES);
}

/* Ids from another namespace would mean nothing to the recorder. */
static bool is_in_other_namespace(void)
{
  struct statx status;

  return syscall(SYS_getppid) == 0 ||
         (syscall(SYS_statx, AT_FDCWD, "/proc/self/ns/pid", 0, STATX_INO, &status) == 0 &&
          status.stx_ino != header->pid_namespace);
}

#define UNKNOWN_PID UINT32_MAX

static void announce(OpfHeapKind kind, uint32_t parent)
{
  const char *program = (const char *)getauxval(AT_EXECFN);

  if (is_in_other_namespace()) {
    STORE(process->pid, UNKNOWN_PID);
    return;
  }
  last_pid = (uint32_t)syscall(SYS_getpid);
  STORE(process->number, ADD(header->n_processes, 1));
  STORE(process->pid, last_pid);
  send((OpfHeapRecord){.kind = kind, .address = parent}, program,
       program ? strnlen(program, PATH_MAX) : 0);
  if (header->wants_mappings)
    send_mappings();
}

static void connect_to_recorder(void)
{
  OpfHeapHeader *found = __sanitizer_get_allocated_size ? NULL : opf_lanes_open();

  if (!found || !opf_sampler_init() || !opf_python_init() ||
      !(process = opf_map_wiped_by_fork(sizeof *process)))
    return;
  opf_stack_init();
  allocator = opf_object_of_allocator();
  library = opf_object_at((uintptr_t)connect_to_recorder);
  if (found->wants_mappings)
    opf_loader = opf_object_at(getauxval(AT_BASE));
  header = found;
  announce(OPF_HEAP_EXEC, (uint32_t)syscall(SYS_getppid));
}

typedef struct {
  int errno_value;
  bool was_busy;
} Entry;

static void leave(const Entry *entry)
{
  errno = entry->errno_value;
  opf_is_busy = entry->was_busy;
}

/* Until the end of the block, the library is busy. */
#define ENTER                                                                                      \
  __attribute__((cleanup(leave), unused)) const Entry entry = {errno, opf_is_busy};                \
  opf_is_busy = true

/* Other libraries' constructors allocate before ours runs, and the loader before there is an
 * environment. */
static bool is_wanted(OpfHeapState least)
{
  if (!has_started && environ) {
    has_started = true;
    connect_to_recorder();
  }
  if (!header || LOAD(header->state) < least)
    return false;
  if (!LOAD(process->pid))
    announce(OPF_HEAP_FORK, last_pid);
  return LOAD(process->pid) != UNKNOWN_PID;
}

void opf_report_start(void)
{
  ENTER;
  is_wanted(OPF_HEAP_PAUSED);
}

void opf_report_exit(void)
{
  ENTER;
  if (header && LOAD(process->pid) && is_wanted(OPF_HEAP_PAUSED))
    send((OpfHeapRecord){.kind = OPF_HEAP_EXIT}, NULL, 0);
}

static bool is_inner_call(uintptr_t pc)
{
  return opf_range_holds(allocator, pc) || opf_range_holds(library, pc);
}

static bool send_with_stack(OpfHeapRecord *record)
{
  uint32_t size = opf_stack_size(record->caller.sp);
  OpfSlot slot;

  if (opf_loader.size && !opf_range_holds(opf_loader, record->caller.pc) &&
      __atomic_exchange_n(&opf_mappings_changed, false, __ATOMIC_SEQ_CST))
    send_mappings();
  identify(record);
  opf_python_describe(header, record);
  if (!opf_slot_take(&slot, header, record->tid, size))
    return false;
  opf_slot_publish(&slot, record,
                   opf_stack_copy(slot.payload, record->caller.sp, size, record->pid));
  if (record->waits && opf_slot_await(&slot))
    opf_python_remember(record);
  return true;
}

void opf_report_sample(const void *block, size_t size, uintptr_t fp, uintptr_t sp, uintptr_t pc)
{
  if (opf_is_busy || (has_started && !header))
    return;
  ENTER;
  if (!is_wanted(OPF_HEAP_PAUSED) || is_inner_call(pc))
    return;

  OpfHeapRecord record = {
      .kind = OPF_HEAP_ALLOCATE, .address = (uintptr_t)block, .size = size, .caller = {fp, sp, pc}};
  if (!(record.weight = opf_sampler_weigh(header, record.caller, size ? size : 1)))
    return;
  if (!opf_watch(block))
    ADD(header->n_lost, 1);
  else if (!send_with_stack(&record))
    opf_unwatch(block);
}

uint64_t opf_report_sequence(void)
{
  return header ? LOAD(header->sequence) : 0;
}

void opf_report_release(const void *block, uint64_t released_at)
{
  ENTER;
  if (is_wanted(OPF_HEAP_PAUSED))
    send((OpfHeapRecord){.kind = OPF_HEAP_FREE,
                         .is_temporary = block == opf_last_block,
                         .address = (uintptr_t)block,
                         .released_at = released_at},
         NULL, 0);
}

void opf_report_watched_free(const void *block)
{
  opf_unwatch(block);
  opf_report_release(block, UINT64_MAX);
}

void opf_report_mapping(OpfHeapRecord record)
{
  /* An allocator maps its first memory while it starts, when it could not serve the loader. */
  if (opf_is_busy || !header)
    return;
  ENTER;
  if (is_inner_call(record.caller.pc) ||
      !is_wanted(record.kind == OPF_HEAP_MAP ? OPF_HEAP_RECORDING : OPF_HEAP_PAUSED))
    return;
  if (record.kind == OPF_HEAP_UNMAP)
    send(record, NULL, 0);
  else
    send_with_stack(&record);
}
