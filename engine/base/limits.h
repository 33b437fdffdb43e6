/* Every limit on input, but for the broker's own in broker/protocol.h. docs/limits.md explains
 * them to users. */
#pragma once

#define OPF_KIB ((size_t)1024)
#define OPF_MIB (1024 * OPF_KIB)

/* A longer name or path is cut, and ends in an ellipsis. */
#define OPF_MAX_NAME_BYTES (64 * OPF_KIB)
/* Rows in one table of a profile, and samples of one event. */
#define OPF_MAX_ROWS 2000000000U
/* The weight of one event of a file, so that no sum or product of weights is infinite. */
#define OPF_MAX_WEIGHT 1e100
/* Frames in one stack. */
#define OPF_MAX_STACK_DEPTH 1000000U
/* Functions inlined into one another at one address. */
#define OPF_MAX_INLINE_DEPTH 1024U
/* Inlined frames in all the distinct stacks of a profile, unless they are hidden. */
#define OPF_MAX_INLINED_FRAMES 50000000U
/* Nodes that separating or inverting may add to a call tree. Past that, the lightest are left out.
 */
#define OPF_MAX_ADDED_NODES 1000000U
/* Nodes of a separated or inverted tree that follows a recording. Past that, each update makes the
 * tree anew. */
#define OPF_MAX_LIVE_ADDED_NODES 4000000U
/* Levels of an inverted tree that follows a recording. */
#define OPF_MAX_LIVE_INVERTED_DEPTH 100U
/* Threads or CPUs with a column of their own in a table. The lighter ones share a column. */
#define OPF_MAX_TABLE_COLUMNS 256U
#define OPF_MAX_EVENTS 1024U
/* Events in a file of Callgrind's format, each of whose lines has a cost for all. */
#define OPF_MAX_CALLGRIND_EVENTS 64U
/* A cache that Valgrind simulates. */
#define OPF_MAX_SIMULATED_CACHE_BYTES (1024 * OPF_MIB)
/* The specification of one event. */
#define OPF_MAX_EVENT_SPEC_BYTES (4 * OPF_KIB)
/* Runs of one command for a mean. */
#define OPF_MAX_REPEATS 1000
/* OProfile's settings file. */
#define OPF_MAX_DAEMONRC_BYTES OPF_MIB
/* Threads whose event loops are followed at one time. Half of them are kept for main threads. */
#define OPF_MAX_LOOP_THREADS 64U
/* Threads of one run whose periods are kept, and those whose wake-ups are traced at one time. */
#define OPF_MAX_PERIODIC_THREADS 256U
#define OPF_MAX_WOKEN_THREADS 64U
/* For each of those: its longest periods and wake-ups, and the names of those that woke it. */
#define OPF_MAX_OUTLIERS 10U
#define OPF_MAX_WAKERS 16U
/* CPUs are numbered below this. */
#define OPF_MAX_CPUS 8192U

/* One chunk of a capture, unpacked. */
#define OPF_MAX_CHUNK_BYTES (64 * OPF_MIB)
/* How many times its own size a chunk may unpack to. A writer pads one that packs better. */
#define OPF_MAX_CHUNK_RATIO 64U
/* The same for gzip around a capture, which would squeeze the padding out again. */
#define OPF_MAX_GZIPPED_CAPTURE_RATIO 4U
/* A source file that is shown, or stored in a capture. */
#define OPF_MAX_SOURCE_BYTES (32 * OPF_MIB)
/* A source file that is edited in the window. */
#define OPF_MAX_EDITED_BYTES OPF_MIB
/* The window cuts a longer line of source, and ends it in an ellipsis. */
#define OPF_MAX_SHOWN_LINE_CHARACTERS 2000U
/* Rows of a flame graph in an HTML report. */
#define OPF_MAX_REPORT_FLAME_ROWS 200U
/* Edited source files that a report shows, and the lines from the first edit in one to the last. */
#define OPF_MAX_REPORT_EDITED_FILES 50U
#define OPF_MAX_REPORT_EDITED_LINES 3000U
/* A report that is handed in, its header or a section that is read, and its questions. */
#define OPF_MAX_REPORT_BYTES (64 * OPF_MIB)
#define OPF_MAX_REPORT_PART_BYTES OPF_MIB
#define OPF_MAX_QUESTIONS 100U
/* A longer answer or name in one is cut. It is about what a spreadsheet's cell holds. */
#define OPF_MAX_ANSWER_BYTES (30 * OPF_KIB)
/* The machine code of one function that is shown, or stored in a capture. */
#define OPF_MAX_FUNCTION_BYTES (4 * OPF_MIB)
/* One line of a text format. */
#define OPF_MAX_LINE_BYTES (64 * OPF_MIB)
/* A compressed file or section that must be unpacked whole. */
#define OPF_MAX_UNPACKED_BYTES (2048 * OPF_MIB)
/* Past the first OPF_FREE_UNPACKED_BYTES, how many times its own size it may unpack to. */
#define OPF_MAX_UNPACK_RATIO 200U
#define OPF_FREE_UNPACKED_BYTES (16 * OPF_MIB)
#define OPF_UNPACKED_LIMIT(packed_size)                                                            \
  MIN(OPF_MAX_UNPACKED_BYTES,                                                                      \
      OPF_FREE_UNPACKED_BYTES + OPF_MAX_UNPACK_RATIO * (guint64)(packed_size))
/* The same for perf.data, whose stack copies pack far better. */
#define OPF_MAX_PERF_UNPACK_RATIO 4096U
/* Records of a compressed perf.data that wait, unpacked, for their turn. Past it, the oldest go. */
#define OPF_MAX_PENDING_BYTES (256 * OPF_MIB)
/* Records that a compressed perf.data unpacks to, for each of its bytes. */
#define OPF_MAX_RECORDS_PER_BYTE 16U
/* One sample or location of a pprof file. */
#define OPF_MAX_PPROF_MESSAGE_BYTES (8 * OPF_MIB)
/* Rows in one table of a pprof file. */
#define OPF_MAX_PPROF_ROWS 10000000U
/* One message between the recorder and its client, with the command's environment. */
#define OPF_MAX_MESSAGE_BYTES (16 * OPF_MIB)
/* One message from another machine. */
#define OPF_MAX_REMOTE_MESSAGE_BYTES OPF_MIB
/* How long either end of a connection waits for a sign of life from the other. */
#define OPF_MAX_REMOTE_SILENCE_SECONDS 30
/* How long a board may take to finish after a stop, once it sends no more of the capture. */
#define OPF_MAX_REMOTE_FINISHING_SECONDS 60
/* The entries that are looked at in one folder and below it, to find a remote program's build. */
#define OPF_MAX_SEARCHED_FILES 200000U
/* The ring for the marks of one thread and library, and how many such rings are read at once. */
#define OPF_MAX_MARK_RING_BYTES (8 * OPF_MIB)
#define OPF_MAX_MARK_RINGS 1024U
/* Marks and log lines in a recording, and likewise the readings of the program's counters. */
#define OPF_MAX_MARKS 500000U
/* Those that have one name, and all frames. */
#define OPF_MAX_MARKS_OF_NAME 100000U
#define OPF_MAX_MARK_COUNTERS 4096U
/* The message of one mark or log line, and all messages of a recording. */
#define OPF_MAX_MARK_MESSAGE_BYTES OPF_KIB
#define OPF_MAX_MARK_TEXT_BYTES (16 * OPF_MIB)
/* One CPU's ring of samples. */
#define OPF_MAX_RING_BYTES (1024 * OPF_MIB)
/* The stack that one sample copies: the kernel's limit. */
#define OPF_MAX_STACK_COPY_BYTES 65528U
/* The duration of a recording, and its delay: a year. */
#define OPF_MAX_RECORD_SECONDS 31536000U
/* The duration of a boot's recording, and what the recorder writes of it. */
#define OPF_MAX_BOOT_SECONDS 600U
#define OPF_MAX_BOOT_BYTES (48 * OPF_MIB)
/* What is read of a copy of kallsyms, a perf map or a jitdump at one time. */
#define OPF_MAX_SYMBOL_LIST_BYTES (256 * OPF_MIB)
/* Only so much of a longer build id is kept. */
#define OPF_MAX_BUILD_ID_BYTES ((size_t)64)
/* A longer symbol is shown as it is, without being demangled. */
#define OPF_MAX_MANGLED_BYTES (16 * OPF_KIB)
/* The steps that one DWARF expression may take while a stack is unwound. */
#define OPF_MAX_EXPRESSION_STEPS 256U
/* The instructions that are followed to find one frame in code without unwind tables. */
#define OPF_MAX_TRACED_INSTRUCTIONS 30000U
/* The innermost frames of one Python stack that are read. */
#define OPF_MAX_PYTHON_FRAMES 10000U
/* The threads of a Python process that are searched for a sampled one. */
#define OPF_MAX_PYTHON_THREADS 10000U
/* The characters of a Python function's name or path. */
#define OPF_MAX_PYTHON_NAME_LENGTH (4 * OPF_KIB)
/* What is read of a Python process for one stack. */
#define OPF_MAX_PYTHON_READ_BYTES (16 * OPF_MIB)
/* The names and paths of all the Python functions of one recording. */
#define OPF_MAX_PYTHON_NAMES_BYTES (64 * OPF_MIB)
/* The characters of a name or a path in a JVM or in Node. */
#define OPF_MAX_VM_NAME_LENGTH OPF_KIB
/* What is read of such a process for one stack. */
#define OPF_MAX_VM_READ_BYTES (64 * OPF_MIB)
/* What is remembered of its code, its functions or its scripts. */
#define OPF_MAX_VM_KEPT_BYTES (128 * OPF_MIB)
/* How much of a sleeping thread's stack is searched for the end of a frame of varying size. */
#define OPF_MAX_SEARCHED_BYTES OPF_MIB
