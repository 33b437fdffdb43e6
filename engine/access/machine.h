/* What this machine lets this process measure. Any thread may call these. */
#pragma once

#include <glib.h>

/* The paranoid levels from which a user may not profile the system, the kernel, or anything. */
#define OPF_PARANOID_NO_SYSTEM 1
#define OPF_PARANOID_NO_KERNEL 2
#define OPF_PARANOID_NOTHING 3 /* in the kernels of Debian and Ubuntu; elsewhere the same as 2 */
/* The paranoid level of a kernel without perf events. */
#define OPF_PARANOID_UNKNOWN G_MININT

#define OPF_UNLIMITED G_MAXUINT64

typedef struct {
  int paranoid;               /* kernel.perf_event_paranoid */
  int kptr_restrict;          /* at 2 not even root sees the kernel's addresses */
  guint64 max_sample_rate;    /* in hertz; the kernel lowers it when sampling takes too long */
  guint32 max_stack;          /* frames in a call chain that the kernel walks */
  guint n_cpus;               /* online */
  guint64 lockable_bytes;     /* what all rings together may take, or OPF_UNLIMITED */
  gboolean privileged;        /* the paranoid level does not bind this process */
  gboolean hardware_counters; /* the kernel drives the processor's counters */
  gboolean virtual_machine;
  gboolean container;
  gboolean seccomp; /* a filter stands between this process and the kernel */
  gboolean nmi_watchdog;
} OpfMachine;

/* Reads the present values, from a dozen small files. */
OpfMachine opf_machine_read(void);
