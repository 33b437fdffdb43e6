#include "preload/lanes.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <time.h>

#define LONGEST_NAME 128
#define NAP_NANOSECONDS 1000000
/* About two seconds without a pulse mean that the recorder was stopped or killed. */
#define PATIENCE 2000
/* A recorder that has a pulse and makes no room is given up too, in the end. */
#define MOST_NAPS (16 * PATIENCE)
#define DOORBELL_BYTES (OPF_HEAP_LANE_BYTES / 8)
/* Only records without a payload may use this much. A lost release would look like a leak. */
#define RESERVED_BYTES (OPF_HEAP_LANE_BYTES / 4)

/* bash has a getenv() of its own. */
static const char *find_variable(void)
{
  static const char prefix[] = OPF_HEAP_VARIABLE "=";

  for (char **entry = environ; entry && *entry; entry++)
    if (strncmp(*entry, prefix, strlen(prefix)) == 0)
      return *entry + strlen(prefix);
  return NULL;
}

OpfHeapHeader *opf_lanes_open(void)
{
  const char *value = find_variable(), *name = value ? strchr(value, ' ') : NULL;
  char path[LONGEST_NAME] = "", target[LONGEST_NAME] = "";

  if (!name || name - value >= LONGEST_NAME)
    return NULL;
  memcpy(path, value, (size_t)(name++ - value));
  /* After the recording, the same path may lead to any other file. */
  if (syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1) < 0 ||
      strncmp(target, name, strlen(name)) != 0)
    return NULL;
  long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (fd < 0)
    return NULL;

  void *memory = MAP_FAILED;
  if (syscall(SYS_lseek, fd, 0L, SEEK_END) == (long)OPF_HEAP_SHARED_BYTES)
    memory =
        opf_raw_mmap(NULL, OPF_HEAP_SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
  syscall(SYS_close, fd);
  if (memory == MAP_FAILED)
    return NULL;
  /* It holds other processes' stacks. */
  syscall(SYS_madvise, memory, (size_t)OPF_HEAP_SHARED_BYTES, MADV_DONTDUMP);
  return memory;
}

static void ring_doorbell(OpfHeapHeader *header)
{
  ADD(header->doorbell, 1);
  syscall(SYS_futex, &header->doorbell, FUTEX_WAKE, 1, NULL);
}

typedef enum {
  TAKEN,
  BUSY,
  FULL,
} Attempt;

static Attempt try_lane(OpfSlot *slot, uint32_t tid, uint32_t payload_size)
{
  OpfHeapLane *lane = &slot->header->lanes[slot->lane];
  uint8_t *bytes = opf_heap_lane_bytes(slot->header, slot->lane);
  uint64_t length = sizeof(OpfHeapRecord) + payload_size;
  uint32_t nobody = 0;

  if (!__atomic_compare_exchange_n(&lane->writer, &nobody, tid, false, __ATOMIC_ACQUIRE,
                                   __ATOMIC_RELAXED))
    return BUSY;
  uint64_t head = LOAD(lane->head) / 8 * 8,
           to_end = OPF_HEAP_LANE_BYTES - head % OPF_HEAP_LANE_BYTES;
  uint64_t padding = length > to_end ? to_end : 0;
  if (head + padding + length - LOAD(lane->tail) >
      OPF_HEAP_LANE_BYTES - (payload_size ? RESERVED_BYTES : 0)) {
    STORE(lane->writer, 0);
    return FULL;
  }
  if (padding)
    memcpy(bytes + head % OPF_HEAP_LANE_BYTES,
           &(OpfHeapRecord){(uint32_t)padding, OPF_HEAP_PADDING}, offsetof(OpfHeapRecord, pid));
  slot->head = head + padding;
  slot->payload = bytes + slot->head % OPF_HEAP_LANE_BYTES + sizeof(OpfHeapRecord);
  return TAKEN;
}

/* A thread keeps to one lane while it can, as each lane that it touches adds to its resident size.
 */
static bool try_lanes(OpfSlot *slot, uint32_t tid, uint32_t payload_size, bool is_last_try)
{
  for (unsigned i = 0; i < OPF_HEAP_LANES; i++) {
    slot->lane = (tid + i) % OPF_HEAP_LANES;
    Attempt attempt = try_lane(slot, tid, payload_size);
    if (attempt == TAKEN || (attempt == FULL && !is_last_try))
      return attempt == TAKEN;
  }
  return false;
}

typedef struct {
  uint32_t pulse;
  unsigned n_naps, n_silent;
} Patience;

static bool has_given_up(const OpfHeapHeader *header)
{
  return LOAD(header->pulse) == LOAD(header->dead_pulse);
}

/* Sleeps for a moment, or until the recorder answers on the slot's lane. */
static void nap(const OpfSlot *slot, uint32_t n_answers, Patience *patience)
{
  OpfHeapHeader *header = slot->header;

  ring_doorbell(header);
  syscall(SYS_futex, &header->lanes[slot->lane].n_answers, FUTEX_WAIT, n_answers,
          &(struct timespec){0, NAP_NANOSECONDS});
  patience->n_silent = patience->pulse == LOAD(header->pulse) ? patience->n_silent + 1 : 0;
  patience->pulse = LOAD(header->pulse);
  if (patience->n_silent >= PATIENCE)
    STORE(header->dead_pulse, patience->pulse);
}

bool opf_slot_take(OpfSlot *slot, OpfHeapHeader *header, uint32_t tid, uint32_t payload_size)
{
  slot->header = header;
  for (Patience patience = {0}; LOAD(header->state) != OPF_HEAP_CLOSED; patience.n_naps++) {
    bool is_last_try = has_given_up(header) || patience.n_naps >= MOST_NAPS;
    if (try_lanes(slot, tid, payload_size, is_last_try))
      return true;
    if (is_last_try) {
      ADD(header->n_lost, 1);
      return false;
    }
    nap(slot, LOAD(header->lanes[slot->lane].n_answers), &patience);
  }
  return false;
}

bool opf_slot_await(const OpfSlot *slot)
{
  OpfHeapHeader *header = slot->header;
  const OpfHeapLane *lane = &header->lanes[slot->lane];

  for (Patience patience = {0}; LOAD(header->state) != OPF_HEAP_CLOSED && !has_given_up(header) &&
                                patience.n_naps < MOST_NAPS;
       patience.n_naps++) {
    uint32_t n_answers = LOAD(lane->n_answers);
    if (LOAD(lane->tail) > slot->head)
      return true;
    nap(slot, n_answers, &patience);
  }
  ADD(header->n_lost, 1);
  return false;
}

void opf_slot_publish(const OpfSlot *slot, const OpfHeapRecord *record, uint32_t payload_size)
{
  OpfHeapLane *lane = &slot->header->lanes[slot->lane];
  OpfHeapRecord *written = (OpfHeapRecord *)slot->payload - 1;
  uint32_t length = (uint32_t)sizeof *record + payload_size;
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  *written = *record;
  written->length = length;
  written->time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
  written->sequence = ADD(slot->header->sequence, 1);
  STORE(lane->head, slot->head + length);
  STORE(lane->writer, 0);
  if ((slot->head + length) / DOORBELL_BYTES != slot->head / DOORBELL_BYTES)
    ring_doorbell(slot->header);
}
