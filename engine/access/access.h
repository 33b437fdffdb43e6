/* Opens perf events and the kernel's files: directly, and where the kernel refuses, through the
 * broker if one has been started. Any thread may call any function. Every returned descriptor is
 * close-on-exec and the caller's to close; a failure returns -1 and sets errno as well. */
#pragma once

#include <gio/gio.h>
#include <linux/perf_event.h>

/* What polkit has granted, or must grant. A later value includes the earlier ones. */
typedef enum {
  OPF_SCOPE_NONE,
  OPF_SCOPE_OWN,    /* the user's own processes, with kernel frames */
  OPF_SCOPE_SYSTEM, /* every process and CPU */
} OpfScope;

typedef struct OpfAccess OpfAccess;

/* Starts without privilege, and asks for none until opf_access_elevate(). */
OpfAccess *opf_access_new(void);

/* Ends the broker. Descriptors that it opened stay valid. */
void opf_access_free(OpfAccess *access);

/* Starts the broker through pkexec, unless `scope` is held already, and blocks while polkit asks.
 * Fails with OPF_ERROR_AUTH_* or G_IO_ERROR_CANCELLED, and then the earlier scope stays. */
gboolean opf_access_elevate(OpfAccess *access, OpfScope scope, GCancellable *cancellable,
                            GError **error);

/* The scope that is held. It falls back to OPF_SCOPE_NONE when the broker dies. */
OpfScope opf_access_scope(OpfAccess *access);

/* Until this is called, whatever needs a broker that has ended fails for that reason. */
void opf_access_forget_dead_broker(OpfAccess *access);

/* A descriptor that reports POLLHUP once the present broker is dead, or -1 without one. Poll it
 * with no events, as replies pass through it too. A wider scope brings a new broker, and hangs
 * up the old one's descriptor. */
int opf_access_watch_broker(OpfAccess *access);

/* perf_event_open(2); a `pid` of 0 is this process. OPF_ERROR_PERMISSION means that privilege may
 * help, and its message says why the kernel refused. */
int opf_access_open_event(OpfAccess *access, const struct perf_event_attr *attr, pid_t pid, int cpu,
                          int group_fd, GError **error);

/* The narrowest scope under which the broker opens this event, for after a refusal.
 * OPF_SCOPE_NONE if no grant would help. */
OpfScope opf_access_scope_for_event(const struct perf_event_attr *attr, pid_t pid);

/* /proc/kallsyms. Fails with OPF_ERROR_PERMISSION if its addresses would read as zeros. */
int opf_access_open_kallsyms(OpfAccess *access, GError **error);

/* /proc/PID/maps. */
int opf_access_open_maps(OpfAccess *access, pid_t pid, GError **error);

/* The regular file behind the executable mapping of `pid` that holds `address`. `path` is its name
 * in that process. With privilege this reaches deleted files too. Without, or once the process is
 * gone, it is whatever has that name now: compare the inode or the build id. */
int opf_access_open_mapped_file(OpfAccess *access, pid_t pid, guint64 address, const char *path,
                                GError **error);

/* Every tracepoint as "group:name", sorted. Both calls work though tracefs is not mounted, and
 * fail with OPF_ERROR_PERMISSION where OPF_SCOPE_OWN would help. */
GStrv opf_access_list_tracepoints(OpfAccess *access, GError **error);

/* The `config` of the tracepoint "group:name". OPF_ERROR_NOT_FOUND if there is none. */
gboolean opf_access_tracepoint_id(OpfAccess *access, const char *name, guint64 *id, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfAccess, opf_access_free)
