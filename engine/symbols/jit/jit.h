/* Names one process's generated code, from its perf map and its jitdump. Use it on the builder's
 * thread. Times are the samples' own: CLOCK_MONOTONIC, if they are to match a jitdump's. */
#pragma once

#include "model/builder.h"

#define OPF_JIT_MAP_FORMAT "/tmp/perf-%u.map"

typedef struct OpfJit OpfJit;

/* `module` is of OPF_MODULE_JIT, and may be shared by processes. `builder` must outlive this. */
OpfJit *opf_jit_new(OpfBuilder *builder, OpfModuleId module);
void opf_jit_free(OpfJit *jit);

/* Follows /tmp/perf-PID.map inside `root` (may be NULL); it need not exist yet. `pid` is as the
 * process sees it. A file last written before `not_before`, in seconds since 1970, is an earlier
 * process's and is ignored. */
void opf_jit_follow_map(OpfJit *jit, const char *root, guint32 pid, guint64 not_before);

/* Whether an executable mapping of this path announces a jitdump. */
gboolean opf_jit_is_dump_path(const char *path);

/* Follows the jitdump at `path` inside `root` (may be NULL). */
void opf_jit_follow_dump(OpfJit *jit, const char *root, const char *path);

/* Reads what the files have gained, and names the frames that were waiting for it. It costs a
 * system call or two when they have not grown: call it before each batch of samples, and once
 * after the process has ended, as Java writes its map only then. `now` is the present time, or 0
 * when the recording is over and the files are read for the first time. */
void opf_jit_refresh(OpfJit *jit, guint64 now);

/* The frame of the code that was at `address` at `time`. Reads no file. */
OpfFrameId opf_jit_frame(OpfJit *jit, guint64 address, guint64 time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfJit, opf_jit_free)
