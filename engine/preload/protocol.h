/* The memory that the preloaded library shares with the recorder: a header, and some lanes of
 * records. All processes of a run write to it, so the recorder trusts none of it. */
#pragma once

#include <stdint.h>

/* "PATH NAME": a path in /proc that opens the memory, and the name that this link must have. */
#define OPF_HEAP_VARIABLE "OPFLAME_HEAP"
#define OPF_HEAP_LIBRARY "libopflame-heap.so"

#define OPF_HEAP_LANES 16U
#define OPF_HEAP_LANE_BYTES ((uint64_t)4 << 20)
#define OPF_HEAP_HEADER_BYTES ((uint64_t)64 << 10)
#define OPF_HEAP_SHARED_BYTES (OPF_HEAP_HEADER_BYTES + OPF_HEAP_LANES * OPF_HEAP_LANE_BYTES)
/* The most that follows one record. */
#define OPF_HEAP_PAYLOAD_BYTES ((uint32_t)192 << 10)

typedef enum {
  OPF_HEAP_CLOSED,
  OPF_HEAP_PAUSED, /* only releases are wanted */
  OPF_HEAP_RECORDING,
} OpfHeapState;

/* A ring with one writer at a time, who holds it for one record. A writer that is stopped or killed
 * there has published nothing, and the others take another lane. */
typedef struct {
  _Alignas(64) uint32_t writer; /* a thread's id, or 0 */
  uint64_t head;                /* the bytes written so far */
  _Alignas(64) uint64_t tail;   /* the bytes read so far */
  uint32_t n_answers;           /* a futex, raised after a record that waits has been read */
} OpfHeapLane;

#define OPF_HEAP_PYTHONS 256U
#define OPF_HEAP_PYTHON_KEYS 65536U

typedef enum {
  OPF_HEAP_PYTHON_UNKNOWN,
  OPF_HEAP_PYTHON_UNREADABLE,
  OPF_HEAP_PYTHON_WITH_RECORDS,
  OPF_HEAP_PYTHON_WITHOUT_RECORDS,
} OpfHeapPythonKind;

/* What the recorder knows of a process's Python. The offsets are as in python/layout.h. */
typedef union {
  struct {
    uint16_t process; /* the low bits of its number */
    uint8_t kind;     /* OpfHeapPythonKind */
    uint8_t thread_frame, record_frame, frame_code, frame_previous, frame_instruction;
  };
  uint64_t word;
} OpfHeapPython;

typedef struct {
  /* The recorder writes these. */
  uint32_t state;          /* OpfHeapState */
  uint32_t wants_mappings; /* the kernel does not report them */
  uint64_t mean_bytes;     /* between two samples, or 0 to leave it to the library */
  uint64_t pid_namespace;  /* its inode */
  uint32_t pulse;          /* changes for as long as the recorder works */
  OpfHeapPython pythons[OPF_HEAP_PYTHONS]; /* by the process's number */

  /* The library writes these. */
  _Alignas(64) uint32_t doorbell; /* a futex, raised to ask for a drain */
  uint32_t dead_pulse;            /* a pulse that somebody has waited on in vain */
  uint32_t n_processes;
  uint64_t n_lost;
  uint64_t largest_cell;          /* see preload/sampler.h */
  _Alignas(64) uint64_t sequence; /* of the next record */
  uint64_t n_samples, n_bytes;    /* what the samples so far stand for */

  OpfHeapLane lanes[OPF_HEAP_LANES];
} OpfHeapHeader;

typedef enum {
  OPF_HEAP_PADDING, /* up to the lane's end; only `length` and `kind` are there */
  OPF_HEAP_EXEC,    /* `address` is the parent's pid, and the program's path follows */
  OPF_HEAP_FORK,    /* likewise */
  OPF_HEAP_EXIT,    /* releases may still follow */
  OPF_HEAP_MAPPING, /* a line of /proc/self/maps follows */
  OPF_HEAP_ALLOCATE,
  OPF_HEAP_FREE,
  OPF_HEAP_MAP,
  OPF_HEAP_UNMAP,
  OPF_HEAP_REMAP, /* like OPF_HEAP_MAP, if the mapping at `old_address` was counted */
  OPF_HEAP_N_KINDS,
} OpfHeapKind;

/* The code that called the allocator. */
typedef struct {
  uint64_t fp, sp, pc; /* `pc` is the return address */
} OpfHeapCaller;

/* A record that allocates is followed by the stack's bytes from `caller.sp` on. */
typedef struct {
  uint32_t length;      /* with what follows; a multiple of 8 */
  uint16_t kind;        /* OpfHeapKind */
  uint8_t is_temporary; /* the freed block was the thread's last allocation */
  uint8_t waits;        /* the thread stands still until this has been read */
  uint32_t pid, tid;
  uint64_t sequence; /* orders the records of all lanes */
  uint64_t time;     /* CLOCK_MONOTONIC */
  uint64_t address, size;
  /* A release may be written after another thread has been given the same address. It is about
   * what was allocated before this point in the sequence. */
  uint64_t released_at;
  union {
    uint64_t weight;      /* the bytes that a sampled block stands for; one at least */
    uint64_t old_address; /* of OPF_HEAP_REMAP */
  };
  uint64_t old_size;
  uint64_t python_key; /* see preload/python.h; or 0 */
  uint32_t process;    /* a number that is new after each fork and exec */
  uint32_t unused;
  OpfHeapCaller caller;
} OpfHeapRecord;

static inline uint8_t *opf_heap_lane_bytes(OpfHeapHeader *header, unsigned lane)
{
  return (uint8_t *)header + OPF_HEAP_HEADER_BYTES + lane * OPF_HEAP_LANE_BYTES;
}
