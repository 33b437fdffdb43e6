/* Follows processes and threads through fork, exec and exit. Private to engine/perf. */
#pragma once

#include "perf/address-space.h"
#include "perf/host.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/vm.h"

/* What a pid is at the moment. */
typedef struct {
  guint32 pid;
  OpfProcessId row;
  OpfAddressSpace *space;
  OpfJit *jit;
  OpfVm *vm;               /* only in live recordings */
  guint64 code_size;       /* a measure of what it has mapped since its exec; see copies.c */
  guint64 deepest_stack;   /* in bytes, of those that fitted their copies */
  guint n_living;          /* threads */
  gboolean all_known;      /* it was seen to begin, so it has no threads but the counted ones */
  gboolean has_samples;    /* since `row` began */
  gboolean freshly_forked; /* it has executed no program yet */
} OpfLiveProcess;

/* What a tid is at the moment. It stays after its exit, as samples of the exit itself follow. */
typedef struct {
  OpfLiveProcess *process;
  OpfThreadId row;
  gboolean living;
  guint64 wait_start; /* the records' time; 0 while it runs */
  OpfStackId wait_stack;
  gboolean preempted;
} OpfLiveThread;

typedef struct OpfTasks OpfTasks;

/* The builder and the host must outlive it. `run` may be OPF_NONE. */
OpfTasks *opf_tasks_new(OpfBuilder *builder, const OpfPerfHost *host, OpfRunId run);
void opf_tasks_free(OpfTasks *tasks);

/* A record's time on the profile's clock. */
guint64 opf_tasks_time(const OpfTasks *tasks, guint64 time);

/* The last thread that had `tid`, or NULL. */
OpfLiveThread *opf_tasks_find_thread(const OpfTasks *tasks, guint32 tid);

/* Finds the thread, or adds it as one that was there before the recording. */
OpfLiveThread *opf_tasks_thread(OpfTasks *tasks, guint32 pid, guint32 tid);

/* Each takes a record of the type that it is named for; COMM for opf_tasks_rename(). */
void opf_tasks_fork(OpfTasks *tasks, const OpfPerfRecord *record);
void opf_tasks_rename(OpfTasks *tasks, const OpfPerfRecord *record);
void opf_tasks_exit(OpfTasks *tasks, const OpfPerfRecord *record);

void opf_tasks_set_command(OpfTasks *tasks, const OpfLiveProcess *process, const char *command);

/* Reads the command line if it is still unknown. The kernel reports an exec before it has one. */
void opf_tasks_complete_command(OpfTasks *tasks, const OpfLiveProcess *process);

/* The kernel cuts names at 15 bytes. A mapped file may tell the rest. */
void opf_tasks_complete_name(OpfTasks *tasks, const OpfLiveProcess *process, const char *path);

/* The process's generated code, which is followed from the first call. */
OpfJit *opf_tasks_jit(OpfTasks *tasks, OpfLiveProcess *process);
void opf_tasks_follow_jit_dump(OpfTasks *tasks, OpfLiveProcess *process, const char *path);
void opf_tasks_refresh_jits(OpfTasks *tasks, guint64 now);

/* The number of living threads. */
guint opf_tasks_count(const OpfTasks *tasks);

/* Calls `visit` for each living thread. */
void opf_tasks_foreach(const OpfTasks *tasks, void (*visit)(OpfLiveThread *thread, gpointer data),
                       gpointer data);
