#include "broker/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "broker/protocol.h"

#define READ_ONLY (O_RDONLY | O_CLOEXEC)
#define HANDLE (O_PATH | O_CLOEXEC)
#define STATUS_BYTES 1024
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

int opf_broker_open_process(pid_t pid)
{
  char path[32];
  snprintf(path, sizeof path, "/proc/%d", pid);

  int process = open(path, HANDLE | O_DIRECTORY);
  if (process < 0 && errno == ENOENT)
    errno = ESRCH;
  return process;
}

/* A line of the status file starts with the real, the effective and the saved id. */
static bool has_ids(const char *status, const char *label, unsigned id)
{
  char line[64];
  snprintf(line, sizeof line, "\n%s:\t%u\t%u\t%u\t", label, id, id, id);
  return strstr(status, line) != NULL;
}

static bool read_status(int folder, const char *path, char *status, struct stat *about)
{
  int fd = openat(folder, path, READ_ONLY);
  bool whole = fd >= 0 && read(fd, status, STATUS_BYTES - 1) > 0 && fstat(fd, about) == 0;

  opf_broker_close(fd);
  return whole;
}

bool opf_broker_proc_has_our_pids(void)
{
  char status[STATUS_BYTES] = "", only[32];
  struct stat about;

  /* The line has a number for each namespace, from that of /proc down to ours. */
  snprintf(only, sizeof only, "\nNSpid:\t%d\n", getpid());
  return read_status(AT_FDCWD, "/proc/self/status", status, &about) &&
         (strstr(status, only) || !strstr(status, "\nNSpid:"));
}

static bool is_dumpable_with_our_ids(int process)
{
  char status[STATUS_BYTES] = "";
  struct stat about;
  bool whole = read_status(process, "status", status, &about);

  errno = whole ? EACCES : ESRCH;
  /* The files of a process that is not dumpable belong to root. */
  return whole && about.st_uid == geteuid() && has_ids(status, "Uid", geteuid()) &&
         has_ids(status, "Gid", getegid());
}

bool opf_broker_may_trace(int process)
{
  char first;

  /* Reading this link takes the kernel's own ptrace check, with capabilities and LSMs. */
  if (readlinkat(process, "exe", &first, 1) >= 0)
    return is_dumpable_with_our_ids(process);
  errno = errno == ENOENT || errno == ESRCH ? ESRCH : EACCES;
  return false;
}

/* Writes the name that the mapping has in map_files, if the line is the one that is wanted. */
static bool match_mapping(const char *line, uint64_t address, char *link, size_t size)
{
  char *rest;
  uint64_t start = strtoull(line, &rest, 16);
  uint64_t end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;

  if (address < start || address >= end || strnlen(rest, 4) < 4 || rest[3] != 'x')
    return false;
  snprintf(link, size, "map_files/%" PRIx64 "-%" PRIx64, start, end);
  return true;
}

int opf_broker_find_mapped_file(int process, uint64_t address)
{
  int fd = openat(process, "maps", READ_ONLY);
  FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
  char *line = NULL, link[64];
  size_t room = 0;
  bool found = false;

  if (!maps) {
    opf_broker_close(fd);
    return -1;
  }
  while (!found && getline(&line, &room, maps) > 0)
    found = match_mapping(line, address, link, sizeof link);
  free(line);
  fclose(maps);
  errno = ENOENT;
  return found ? openat(process, link, HANDLE) : -1;
}

int opf_broker_reopen_regular(int handle)
{
  char path[32];
  struct stat about;
  int fd = -1;

  if (handle < 0)
    return -1;
  /* Merely opening a device can have effects, and a lease could make the call wait. */
  snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
  if (fstat(handle, &about) == 0 && S_ISREG(about.st_mode))
    fd = open(path, READ_ONLY | O_NONBLOCK);
  else
    errno = ENODEV;
  opf_broker_close(handle);
  return fd;
}

int opf_broker_open_kallsyms(void)
{
  return open("/proc/kallsyms", READ_ONLY);
}

/* The mount is attached nowhere: no other process sees it, and it goes with its last file. */
static int mount_tracefs(void)
{
  int context = fsopen("tracefs", FSOPEN_CLOEXEC);
  int root = -1;

  if (context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
    root = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
  opf_broker_close(context);
  return root;
}

static int open_in_tracefs(const char *path)
{
  int root = open("/sys/kernel/tracing", HANDLE | O_DIRECTORY);

  if (root < 0 || (faccessat(root, "events", F_OK, AT_EACCESS) < 0 && errno == ENOENT)) {
    opf_broker_close(root);
    root = mount_tracefs();
  }
  int fd = root < 0 ? -1 : openat(root, path, READ_ONLY);
  opf_broker_close(root);
  return fd;
}

int opf_broker_open_tracepoints(void)
{
  return open_in_tracefs("available_events");
}

bool opf_broker_is_tracepoint_name(const char *name)
{
  size_t group = strspn(name, NAME_CHARACTERS);
  if (group == 0 || name[group] != ':')
    return false;

  size_t length = group + 1 + strspn(name + group + 1, NAME_CHARACTERS);
  return length > group + 1 && length < OPF_BROKER_MAX_NAME_BYTES && name[length] == '\0';
}

int opf_broker_open_tracepoint_id(const char *name)
{
  char path[PATH_MAX];
  int group = (int)strcspn(name, ":");

  snprintf(path, sizeof path, "events/%.*s/%s/id", group, name, name + group + 1);
  return open_in_tracefs(path);
}
