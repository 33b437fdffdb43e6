/* The rows of a profile's tables. A row refers to another by its index, or by OPF_NONE where a
 * comment allows it.
 *
 * Strings are never NULL, and "" when unknown. Paths hold the file system's bytes; all other
 * strings are valid UTF-8 but may hold control characters, so write them through base/text.h.
 * No string is a translated sentence: a "message" is a code with arguments (base/message.h).
 * Times are nanoseconds on the profile's own clock. Captures store the values of these enums. */
#pragma once

#include <glib.h>

#include "base/id-map.h"

typedef guint32 OpfRunId;
typedef guint32 OpfEventId;
typedef guint32 OpfModuleId;
typedef guint32 OpfFileId;
typedef guint32 OpfFunctionId;
typedef guint32 OpfLocationId;
typedef guint32 OpfFrameId;
typedef guint32 OpfStackId;
typedef guint32 OpfProcessId;
typedef guint32 OpfThreadId;
typedef guint32 OpfSeriesId;

#define OPF_NO_ADDRESS G_MAXUINT64
#define OPF_NO_CPU G_MAXUINT16

typedef enum {
  OPF_TARGET_UNKNOWN,
  OPF_TARGET_COMMAND,
  OPF_TARGET_PROCESSES,
  OPF_TARGET_SYSTEM,
} OpfTarget;

typedef enum {
  OPF_OUTCOME_UNKNOWN,
  OPF_OUTCOME_EXITED,  /* `status` is the command's exit status */
  OPF_OUTCOME_KILLED,  /* `status` is the signal */
  OPF_OUTCOME_STOPPED, /* by the user or the duration */
} OpfOutcome;

/* One recording. Appending and merging give a profile several. */
typedef struct {
  const char *command;   /* as a shell would read it, or the names of attached processes */
  const char *directory; /* a path */
  const char *host;
  const char *rank; /* of an MPI job */
  const char *kernel;
  const char *processor;
  guint32 n_cpus;
  guint32 target;  /* OpfTarget */
  guint32 outcome; /* OpfOutcome */
  guint32 status;
  guint64 date; /* of the start, in microseconds since 1970; 0 if unknown */
  guint64 start, end;
  guint64 user_time, system_time; /* of a command */
  guint64 lost_samples;
  guint64 throttles;
  /* CLOCK_MONOTONIC at `start`, which lines up the times that other programs give; 0 if unknown. */
  guint64 clock_origin;
  guint32 is_redacted; /* `command` is only the harmless part: see base/redact.h */
  /* Of a simulated run, such as "I1=32768,8,64 D1=32768,8,64 LL=8388608,16,64"; else "". */
  const char *simulated_caches;
  const char *remote; /* the ssh destination that it was recorded on, as typed; else "" */
  guint32 n_loops;    /* main threads in which an event loop was found */
} OpfRun;

#define OPF_EVENT_OFF_CPU "off-cpu"

/* The events of `record --allocations`. Their `period` is the mean distance between two sampled
 * bytes, which is 1 if every allocation was counted. */
#define OPF_EVENT_ALLOCATED "allocated"     /* bytes */
#define OPF_EVENT_ALLOCATIONS "allocations" /* calls */
#define OPF_EVENT_PEAK "peak"               /* bytes that were live when the heap was largest */
#define OPF_EVENT_LEAKED "leaked"           /* bytes never freed, timed at their allocation */
#define OPF_EVENT_TEMPORARY "temporary"     /* blocks freed before their thread's next allocation */

typedef enum {
  OPF_EVENT_WITHOUT_KERNEL = 1 << 0,
  OPF_EVENT_WITHOUT_STACKS = 1 << 1, /* a stack is the sampled frame at most */
  OPF_EVENT_ESTIMATED = 1 << 2,      /* stacks were guessed from arcs */
  /* Its weights add up to each thread's CPU time, with OPF_FUNCTION_UNSAMPLED for what samples
   * missed. With OPF_EVENT_WITHOUT_KERNEL that includes all of the time in the kernel. */
  OPF_EVENT_ACCOUNTED = 1 << 3,
  OPF_EVENT_SIMULATED = 1 << 4, /* counted by a simulator such as Callgrind, not measured */
  OPF_EVENT_OF_HEAP = 1 << 5,   /* one of the five above: a sample sums up many allocations */
} OpfEventFlags;

/* Unique by name and unit. */
typedef struct {
  const char *name;
  const char *unit;  /* see base/units.h */
  guint64 period;    /* 0 if unknown or sampled by rate */
  guint64 frequency; /* 0 if unknown or sampled by period */
  guint32 flags;     /* OpfEventFlags */
} OpfEvent;

typedef enum {
  OPF_MODULE_UNKNOWN,
  OPF_MODULE_BINARY, /* a program, a library or the vdso */
  OPF_MODULE_KERNEL, /* the kernel or one of its modules */
  OPF_MODULE_JIT,
  OPF_MODULE_SCRIPT, /* a file or a package that an interpreter runs; its frames have no address */
} OpfModuleKind;

typedef enum {
  OPF_MODULE_OWN = 1 << 0,      /* the user's own code: see model/own-code.h */
  OPF_MODULE_EXAMINED = 1 << 1, /* the file was looked for, so the flags below tell the truth */
  OPF_MODULE_HAS_SYMBOLS = 1 << 2,
  OPF_MODULE_HAS_LINES = 1 << 3,
  OPF_MODULE_HAS_UNWIND = 1 << 4,
  OPF_MODULE_INTERPRETER = 1 << 5, /* of scripts: see model/folding.h */
} OpfModuleFlags;

/* Unique by path and build id. */
typedef struct {
  const char *path;         /* as the program saw it, or a name in brackets such as "[kernel]" */
  const char *build_id;     /* lower-case hexadecimal */
  const char *name;         /* the path's last part; the builder fills it in if it is left out */
  const char *symbols_path; /* where the symbols were found */
  const char *lines_path;   /* where the debug information was found */
  const char *problem;      /* a message on what could not be read, or "" */
  guint32 kind;             /* OpfModuleKind */
  guint32 flags;            /* OpfModuleFlags */
  guint32 machine;          /* ELF's e_machine; 0 if unknown */
  guint64 modified;         /* the file's time, in seconds since 1970; 0 if unknown */
} OpfModule;

typedef enum {
  OPF_FILE_OWN = 1 << 0,     /* not a system header or a package's source */
  OPF_FILE_CHANGED = 1 << 1, /* `text` was already newer than the binary when it was stored */
  OPF_FILE_REMOTE = 1 << 2,  /* another machine named it, so it is not looked for on this one */
} OpfFileFlags;

/* A source file, unique by path and module: two builds have a row each, with their own text. */
typedef struct {
  const char *path;
  OpfModuleId module;
  guint32 flags; /* OpfFileFlags */
  GBytes *text;  /* as it was when recorded, or NULL */
} OpfFile;

typedef enum {
  OPF_FUNCTION_UNNAMED = 1 << 0,   /* no symbol: the name is made of the module and an address */
  OPF_FUNCTION_TRUNCATED = 1 << 1, /* the "[truncated]" root of a stack that was cut */
  OPF_FUNCTION_UNSAMPLED = 1 << 2, /* one of the two below, which are a whole stack by themselves */
  OPF_FUNCTION_WAIT = 1 << 3,     /* the last frame of a wait, such as "[sleeping]": see OpfCause */
  OPF_FUNCTION_INFERRED = 1 << 4, /* "[inferred]": its callers are likely, but not proven */
} OpfFunctionFlags;

/* CPU time that is known from the thread's switches, and has no stack. The first is in a module of
 * the kind OPF_MODULE_KERNEL, and the second in none. */
#define OPF_FUNCTION_KERNEL "[kernel]"
#define OPF_FUNCTION_NOT_SAMPLED "[not sampled]"

/* Unique by name, module and file. Inlined copies, clones and cold parts share the row. */
typedef struct {
  const char *name; /* demangled and whole */
  OpfModuleId module;
  OpfFileId file; /* of the definition, or OPF_NONE */
  guint32 line;
  guint32 flags; /* OpfFunctionFlags */
} OpfFunction;

/* A place in a function. `inlined_into` leads outward to the call in the function that holds this
 * copy, has a lower index, and is OPF_NONE in the function that the machine code belongs to. */
typedef struct {
  OpfFunctionId function;
  OpfFileId file; /* or OPF_NONE */
  guint32 line;   /* 0 if unknown */
  OpfLocationId inlined_into;
} OpfLocation;

/* `address` is the ELF file's own virtual address, or the run-time one in the kernel and in JIT
 * code. In a caller it lies inside the call instruction: the return address less one. */
typedef struct {
  guint64 address; /* or OPF_NO_ADDRESS */
  OpfModuleId module;
  OpfLocationId location; /* the innermost */
} OpfFrame;

/* `parent` has a lower index, and is OPF_NONE at the root. Equal stacks may have several rows. */
typedef struct {
  OpfStackId parent;
  OpfFrameId frame;
} OpfStack;

/* A lifetime, as ids get reused. */
typedef struct {
  const char *name;
  const char *command;
  OpfRunId run;        /* or OPF_NONE */
  OpfProcessId parent; /* has a lower index, or is OPF_NONE */
  guint32 pid;
  guint64 start, end;  /* 0 if before, and after, the recording */
  guint32 is_redacted; /* as in a run */
  const char *unit;    /* of systemd; known only in a recorded boot */
} OpfProcess;

/* A lifetime too, with the last name that the thread had. */
typedef struct {
  const char *name;
  OpfProcessId process;
  guint32 tid;
  guint64 start, end;
} OpfThread;

/* The machine code of a sampled function, or of one part of it. */
typedef struct {
  OpfFunctionId function;
  guint64 address;
  GBytes *bytes;
} OpfCode;

/* What a range of stored machine code came from, or what a call in it leads to: the code from
 * `address` up to the module's next such row belongs to `location`. */
typedef struct {
  guint64 address;
  OpfModuleId module;
  OpfLocationId location;
} OpfCodeLine;

/* A call from one frame to another, in a profile that has no whole stacks. */
typedef struct {
  OpfEventId event;  /* OPF_NONE if `weight` is an exact count of calls */
  OpfFrameId caller; /* or OPF_NONE */
  OpfFrameId callee;
  double weight;
} OpfArc;

/* A counter's raw reading, for all of a run or for one of its threads or CPUs. */
typedef struct {
  const char *name;
  const char *unit;
  const char *problem; /* a message on why it was not counted, or "" */
  OpfRunId run;
  OpfThreadId thread; /* OPF_NONE for all */
  guint32 cpu;        /* OPF_NO_CPU for all */
  guint64 value;
  guint64 time_enabled, time_running; /* they differ when counters took turns */
} OpfCounter;

/* The whole machine's load between a run's previous point and `time`. */
typedef struct {
  OpfRunId run;
  guint64 time;
  double cpu_busy, io_wait;         /* shares of all CPUs, 0 to 1 */
  guint64 read_rate, write_rate;    /* bytes a second */
  guint64 memory_used, memory_size; /* bytes */
} OpfLoad;

/* What a recorder or a reader had to say; unique by all three strings. Further warnings follow
 * from the data: see present/messages/warnings.h. */
typedef struct {
  const char *code;    /* for scripts, such as "ended-early" */
  const char *message; /* its wording's code and its arguments */
  const char *subject; /* the path, event or program that it is about, or "" */
} OpfWarning;

/* What the user calls the profile. The last row counts. */
typedef struct {
  const char *title;
  const char *notes;
} OpfLabel;

typedef enum {
  OPF_SPAN_PAUSE,       /* the user paused the recording */
  OPF_SPAN_STALL,       /* a long turn of an event loop */
  OPF_SPAN_MARK,        /* what the program itself marked */
  OPF_SPAN_FRAME,       /* the making of one frame on the screen */
  OPF_SPAN_LOG,         /* a line that the program logged, in `detail`; `name` is its level */
  OPF_SPAN_SLOW_TURN,   /* a turn that is too long for a frame, and too short for a stall */
  OPF_SPAN_LONG_PERIOD, /* one of a periodic thread's longest cycles */
  OPF_SPAN_LATE_WAKEUP, /* a long delay from waking to running: `name` woke it, `detail` ran */
  OPF_SPAN_BOOT_STAGE,  /* `name` is one of the stages below */
  /* The start of the systemd unit `name`. `detail` describes it, `group` is the unit that it waited
   * for last, and `value` is an OpfStartOutcome. */
  OPF_SPAN_UNIT,
  OPF_N_SPAN_KINDS,
} OpfSpanKind;

/* A boot's clock starts with the kernel. The first two stages are over by then, so they have their
 * lengths in `value`. */
#define OPF_STAGE_FIRMWARE "firmware"
#define OPF_STAGE_LOADER "loader"
#define OPF_STAGE_KERNEL "kernel"
#define OPF_STAGE_INITRD "initrd"
#define OPF_STAGE_USERSPACE "userspace" /* `group` is the default target */
#define OPF_STAGE_RECORDING "recording" /* the time that has samples */

typedef enum {
  OPF_START_DONE,
  OPF_START_FAILED,
  OPF_START_UNFINISHED, /* by the end of the recording */
  OPF_START_MISSING,    /* a device that never appeared */
  OPF_N_START_OUTCOMES,
} OpfStartOutcome;

/* A stretch of time in a thread, in a process, or without either in a whole run. */
typedef struct {
  guint64 start, end;
  OpfRunId run;
  OpfProcessId process; /* or OPF_NONE */
  OpfThreadId thread;   /* or OPF_NONE */
  guint32 kind;         /* OpfSpanKind */
  const char *name;     /* these three as the program gave them */
  const char *detail;
  const char *group;
  guint64 value; /* a number that its kind gives a meaning, or 0 */
} OpfSpan;

/* What the system call of a waiting thread showed. Whether it was idle is for a query to say. */
typedef enum {
  OPF_CAUSE_UNSEEN,    /* nobody could look at the thread, so the wait has no stack either */
  OPF_CAUSE_OTHER,     /* `name` is the system call's, where known */
  OPF_CAUSE_PREEMPTED, /* it lacked a CPU; the stack is that of its last sample or wait */
  OPF_CAUSE_LOCK,      /* `name` is the variable's, and `thread` held it */
  OPF_CAUSE_CONDITION, /* a condition variable, semaphore, barrier or unknown futex; has a `name` */
  OPF_CAUSE_THREAD,    /* a join of `thread` */
  OPF_CAUSE_CHILD,     /* `thread` is the child's first, if it waited for a certain one */
  OPF_CAUSE_FILE,      /* `name` is the path */
  OPF_CAUSE_PIPE,
  OPF_CAUSE_SOCKET, /* `name` is the peer's address */
  OPF_CAUSE_TERMINAL,
  OPF_CAUSE_SLEEP,
  OPF_CAUSE_EVENTS, /* whatever comes next: an event loop's poll, accept(), or a signal */
  OPF_CAUSE_MEMORY, /* a page fault */
  OPF_N_CAUSE_KINDS,
} OpfCauseKind;

/* The meaning of a frame that ends the stacks of off-cpu samples. Its function has
 * OPF_FUNCTION_WAIT. Such frames may look alike, so they are never interned. A wait whose stack
 * ends in no such frame, as in other tools' files, has only its OpfSampleFlags. */
typedef struct {
  OpfFrameId frame;
  guint32 kind;       /* OpfCauseKind */
  const char *name;   /* "" where it is unknown */
  OpfThreadId thread; /* or OPF_NONE */
  guint64 address;    /* of a lock or condition in its process, or 0 */
} OpfCause;

typedef enum {
  OPF_SERIES_COUNTER,  /* the program published it */
  OPF_SERIES_RESIDENT, /* a process's resident size, in bytes */
  /* The part of that which no file backs, where the heap lives. Only with allocations. */
  OPF_SERIES_ANONYMOUS,
  OPF_N_SERIES_KINDS,
} OpfSeriesKind;

/* Something that was read again and again, in a process or in a whole run. */
typedef struct {
  OpfRunId run;
  OpfProcessId process; /* or OPF_NONE */
  guint32 kind;         /* OpfSeriesKind */
  const char *unit;     /* see base/units.h; "" if unknown */
  const char *name;     /* these three as the program gave them */
  const char *detail;
  const char *group;
} OpfSeries;

/* A series has `value` from `time` until its next reading, or until its process ends. A recorder
 * adds each series' readings in the order of their times, but a file may hold any order. */
typedef struct {
  OpfSeriesId series;
  guint64 time;
  double value; /* finite, and may be negative */
} OpfReading;

/* From `time` until the next row with the same thread and stack, the live blocks that this thread
 * allocated at this stack add up to `bytes`. Rows with one time make up one picture of the heap. */
typedef struct {
  guint64 time;
  OpfThreadId thread;
  OpfStackId stack; /* or OPF_NONE */
  double bytes;
} OpfHolding;

typedef enum {
  OPF_TIMING_PERIOD,
  OPF_TIMING_WAKEUP,
  OPF_TIMING_WAKER,
  OPF_N_TIMING_KINDS,
} OpfTimingKind;

/* A bin of a periodic thread's histogram. A waker has a name and no value. */
typedef struct {
  OpfThreadId thread;
  guint32 kind; /* OpfTimingKind */
  const char *name;
  guint64 value; /* the largest in the bin, in nanoseconds */
  guint64 count;
} OpfTiming;

typedef enum {
  OPF_SAMPLE_PREEMPTED = 1 << 0, /* off-cpu: the thread could have run */
} OpfSampleFlags;

/* The columns of samples: type, name, OpfFieldKind, and the table that a reference leads to. All
 * that stores, sorts, merges, writes and reads samples follows this list. Only append, and let 0
 * be a new column's default, as older captures lack it. model/samples.h has a function to
 * read each. */
#define OPF_SAMPLE_COLUMNS(COLUMN)                                                                 \
  COLUMN(guint64, time, OPF_FIELD_TIME, 0) /* 0 in a profile without times */                      \
  COLUMN(double, weight, OPF_FIELD_DOUBLE, 0)                                                      \
  COLUMN(OpfStackId, stack, OPF_FIELD_OPTIONAL_REFERENCE, OPF_TABLE_STACKS)                        \
  COLUMN(OpfThreadId, thread, OPF_FIELD_OPTIONAL_REFERENCE, OPF_TABLE_THREADS)                     \
  COLUMN(guint32, count, OPF_FIELD_U32, 0)                                                         \
  COLUMN(guint16, cpu, OPF_FIELD_CPU, 0) /* or OPF_NO_CPU */                                       \
  COLUMN(guint8, flags, OPF_FIELD_U8, 0) /* OpfSampleFlags */

#define OPF_SAMPLE_MEMBER(type, name, ...) type name;

/* One sample, or `count` like ones with their summed weight. The weight accrued up to `time`: an
 * off-cpu sample is timed at the end of the wait. */
typedef struct {
  OPF_SAMPLE_COLUMNS(OPF_SAMPLE_MEMBER)
} OpfSample;
