/* This machine, as the host of a live session. */
#pragma once

#include "access/access.h"
#include "perf/host.h"
#include "recorder/options.h"

typedef struct OpfLocalHost OpfLocalHost;

/* ELF's e_machine for this program. */
guint opf_local_machine(void);

/* `options` and `access` must outlive it. Fails if the chosen vmlinux cannot be read. */
OpfLocalHost *opf_local_host_new(const OpfRecordOptions *options, OpfAccess *access,
                                 GError **error);
void opf_local_host_free(OpfLocalHost *local);

/* For a session, which must not outlive `local`. */
OpfPerfHost opf_local_host_describe(OpfLocalHost *local, guint64 time_origin);

/* Has each JVM among the attached processes write its names. Reports the first failure. */
gboolean opf_local_host_ask_jvms(OpfLocalHost *local, GError **error);

/* Removes the files that launched runtimes wrote only because we told them to. */
void opf_local_host_clean_up(OpfLocalHost *local);
