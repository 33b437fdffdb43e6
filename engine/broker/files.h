/* The files of /proc and tracefs that the broker hands out. The client tries the same functions
 * with its own rights first. Each returns a close-on-exec descriptor, or -1 with errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The folder /proc/PID, which stays bound to that process even if its number is reused. */
int opf_broker_open_process(pid_t pid);

/* Whether a pid names the same process in /proc as in a system call. Call it without groups. */
bool opf_broker_proc_has_our_pids(void);

/* Whether this process's effective user and group could ptrace that one. If not, errno is ESRCH
 * for a process that has ended, and else EACCES. */
bool opf_broker_may_trace(int process);

/* An O_PATH handle on the file behind the executable mapping that holds `address`. */
int opf_broker_find_mapped_file(int process, uint64_t address);

/* Opens an O_PATH handle for reading if it is a regular file, and closes it. Passes on a -1. */
int opf_broker_reopen_regular(int handle);

int opf_broker_open_kallsyms(void);

/* The list of tracepoints, one "group:name" a line. */
int opf_broker_open_tracepoints(void);

/* Whether `name` is two runs of letters, digits, '_' and '-' around a colon, and so is no path. */
bool opf_broker_is_tracepoint_name(const char *name);

/* The file that holds the id of the tracepoint `name`, which has passed the check above. */
int opf_broker_open_tracepoint_id(const char *name);
