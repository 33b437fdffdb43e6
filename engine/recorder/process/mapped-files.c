#include "recorder/process/mapped-files.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/units.h"
#include "model/own-code.h"
#include "recorder/process/copier.h"
#include "recorder/process/maps.h"
#include "recorder/process/proc.h"
#include "recorder/process/watch/look.h"
#include "symbols/elf/loaded.h"
#include "symbols/elf/sections.h"

/* Linkers replace their output and do not write into it, so a file that is not copied is at risk
 * only from the likes of cp. */
#define LARGEST_COPY (64 * OPF_MIB)
#define ALL_COPIES (1024 * OPF_MIB)

typedef struct {
  OpfFd folder, namespace; /* the second keeps the mounts alive */
  char *path;
} Root;

struct OpfMappedFiles {
  OpfAccess *access;
  guint machine;
  GHashTable *by_status;  /* binaries by device, inode, size and time */
  GHashTable *by_mapping; /* the last of them, by inode and path */
  GHashTable *rebuilt;    /* memfds by inode and path, with NULL for those that hold no ELF file */
  GHashTable *roots;
  char *own_root;
  OpfBinary *vdsos[2];
  OpfCopier *copier;
  guint64 copied;
};

static void free_root(gpointer data)
{
  Root *root = data;
  opf_fd_clear(&root->folder);
  opf_fd_clear(&root->namespace);
  g_free(root->path);
  g_free(root);
}

static void free_rebuilt(gpointer binary)
{
  if (binary)
    opf_binary_unref(binary);
}

static int open_of_process(guint32 pid, const char *name, int flags)
{
  g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
  return open(path, flags | O_CLOEXEC);
}

static char *identify_root(int folder, int namespace)
{
  struct stat top, mounts;

  if (fstat(folder, &top) != 0 || fstat(namespace, &mounts) != 0)
    return NULL;
  return g_strdup_printf("%jx %jx %jx", (uintmax_t)mounts.st_ino, (uintmax_t)top.st_dev,
                         (uintmax_t)top.st_ino);
}

OpfMappedFiles *opf_mapped_files_new(OpfAccess *access, guint machine)
{
  OpfMappedFiles *files = g_new0(OpfMappedFiles, 1);
  g_auto(OpfFd) folder = open_of_process((guint32)getpid(), "root", O_PATH);
  g_auto(OpfFd) namespace = open_of_process((guint32)getpid(), "ns/mnt", O_RDONLY);

  files->access = access;
  files->machine = machine;
  files->copier = opf_copier_new();
  files->by_status =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)opf_binary_unref);
  files->by_mapping = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  files->rebuilt = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_rebuilt);
  files->roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_root);
  files->own_root = identify_root(folder, namespace);
  return files;
}

void opf_mapped_files_free(OpfMappedFiles *files)
{
  opf_copier_free(files->copier);
  for (gsize i = 0; i < G_N_ELEMENTS(files->vdsos); i++)
    g_clear_pointer(&files->vdsos[i], opf_binary_unref);
  g_hash_table_unref(files->by_mapping);
  g_hash_table_unref(files->by_status);
  g_hash_table_unref(files->rebuilt);
  g_hash_table_unref(files->roots);
  g_free(files->own_root);
  g_free(files);
}

const char *opf_mapped_files_root(OpfMappedFiles *files, guint32 pid)
{
  g_auto(OpfFd) folder = open_of_process(pid, "root", O_PATH);
  g_auto(OpfFd) namespace = open_of_process(pid, "ns/mnt", O_RDONLY);
  g_autofree char *identity = identify_root(folder, namespace);
  if (!identity || g_strcmp0(identity, files->own_root) == 0)
    return NULL;

  Root *root = g_hash_table_lookup(files->roots, identity);
  if (!root) {
    root = g_new(Root, 1);
    root->path = g_strdup_printf("/proc/self/fd/%d", folder);
    root->folder = g_steal_fd(&folder);
    root->namespace = g_steal_fd(&namespace);
    g_hash_table_insert(files->roots, g_steal_pointer(&identity), root);
  }
  return root->path;
}

static OpfBinary *open_vdso(OpfMappedFiles *files, const OpfPerfMapping *mapping, GError **error)
{
  gboolean narrow = files->machine == EM_X86_64 && mapping->start <= G_MAXUINT32;

  if (!files->vdsos[narrow])
    files->vdsos[narrow] = opf_binary_new_vdso(narrow ? EM_386 : files->machine);
  if (files->vdsos[narrow])
    return opf_binary_ref(files->vdsos[narrow]);
  opf_fail_for(error, OPF_ERROR_NOT_FOUND, "no-vdso");
  return NULL;
}

static guint64 nanoseconds_of(const struct timespec *time)
{
  return (guint64)time->tv_sec * OPF_NS_PER_SECOND + (guint64)time->tv_nsec;
}

/* Inodes get reused, and some file systems show another inode than the kernel maps. */
static gboolean is_mapped_file(int fd, const OpfPerfRecord *mapped, struct stat *status)
{
  guint64 now = opf_wall_time(opf_now());
  guint64 then = mapped->time ? opf_wall_time(mapped->time) : now;

  if (fstat(fd, status) != 0)
    return FALSE;
  if (status->st_ino == mapped->mapping.inode)
    return nanoseconds_of(&status->st_mtim) <= then || nanoseconds_of(&status->st_mtim) > now;

  /* The process may have another file at that address by now. Once it is gone, its path may have
   * been looked up in another root than its own. */
  g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
  g_autofree char *name = g_file_read_link(link, NULL);
  g_auto(OpfFd) root = open_of_process(mapped->pid, "root", O_PATH);
  return root >= 0 && name && g_str_has_suffix(name, mapped->mapping.path) &&
         !g_str_has_suffix(mapped->mapping.path, OPF_PERF_DELETED_SUFFIX) &&
         nanoseconds_of(&status->st_ctim) + OPF_NS_PER_SECOND < then;
}

/* A memfd has no path, but the process may still have it open. */
static int open_memfd(const OpfPerfRecord *mapped, struct stat *status)
{
  g_autofree char *path = g_strdup_printf("/proc/%u/fd", mapped->pid);
  g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);

  for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
    g_autofree char *link = g_build_filename(path, name, NULL);
    g_autofree char *target = g_file_read_link(link, NULL);
    if (g_strcmp0(target, mapped->mapping.path) != 0)
      continue;
    g_auto(OpfFd) fd = opf_open_regular(NULL, link, status, NULL);
    if (fd >= 0 && status->st_ino == mapped->mapping.inode)
      return g_steal_fd(&fd);
  }
  return -1;
}

static int open_file(OpfMappedFiles *files, const OpfPerfRecord *mapped, const char *path,
                     struct stat *status, GError **error)
{
  g_autoptr(GError) cause = NULL;
  g_auto(OpfFd) named =
      opf_open_regular(opf_mapped_files_root(files, mapped->pid), path, status, NULL);
  if (is_mapped_file(named, mapped, status) && status->st_ino == mapped->mapping.inode)
    return g_steal_fd(&named);

  g_auto(OpfFd) memfd = g_str_has_prefix(path, "/memfd:") ? open_memfd(mapped, status) : -1;
  if (memfd >= 0)
    return g_steal_fd(&memfd);

  g_auto(OpfFd) fd = opf_access_open_mapped_file(files->access, (pid_t)mapped->pid,
                                                 mapped->mapping.start, path, &cause);
  if (is_mapped_file(fd, mapped, status))
    return g_steal_fd(&fd);

  /* A process's own program stays in reach after it is deleted. */
  g_auto(OpfFd) program = open_of_process(mapped->pid, "exe", O_RDONLY);
  if (is_mapped_file(program, mapped, status) && status->st_ino == mapped->mapping.inode)
    return g_steal_fd(&program);
  if (cause)
    g_propagate_error(error, g_steal_pointer(&cause));
  else
    opf_fail_for(error, OPF_ERROR_NOT_FOUND, "file-replaced");
  return -1;
}

static void copy_if_at_risk(OpfMappedFiles *files, int fd, const struct stat *status,
                            const OpfBinary *binary)
{
  guint64 size = (guint64)status->st_size;
  gboolean at_risk = opf_binary_path_is_own(opf_binary_path(binary)) ||
                     (getuid() != 0 && status->st_uid == getuid());

  if (at_risk && size <= LARGEST_COPY && files->copied + size <= ALL_COPIES) {
    opf_copier_add(files->copier, fd, opf_binary_contents(binary));
    files->copied += size;
  }
}

static OpfBinary *read_file(OpfMappedFiles *files, int fd, const struct stat *status,
                            const char *path, guint32 pid, GError **error)
{
  g_autofree char *key =
      g_strdup_printf("%jx %jx %jx %jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
                      (uintmax_t)status->st_size, (uintmax_t)nanoseconds_of(&status->st_mtim));
  OpfBinary *binary = g_hash_table_lookup(files->by_status, key);

  if (!binary) {
    const char *root = opf_mapped_files_root(files, pid);
    if (!(binary = opf_binary_new_from_fd(fd, path, root, (guint64)status->st_mtime, error)))
      return NULL;
    copy_if_at_risk(files, fd, status, binary);
    g_hash_table_insert(files->by_status, g_steal_pointer(&key), binary);
  }
  return binary;
}

/* Puts the mapped parts of a file back at their offsets. Returns the address of the first, or 0. */
static guint64 gather_parts(OpfMappedFiles *files, const OpfPerfRecord *mapped, GByteArray *image)
{
  g_autoptr(GArray) mappings = opf_maps_read(files->access, mapped->tid);
  guint64 base = 0;
  char magic[SELFMAG];

  for (guint i = 0; i < mappings->len; i++) {
    const OpfPerfMapping *part = &g_array_index(mappings, OpfPerfMapping, i);
    guint length = image->len;

    if (part->inode != mapped->mapping.inode || !g_str_equal(part->path, mapped->mapping.path))
      continue;
    if (part->offset > LARGEST_COPY || part->size > LARGEST_COPY - part->offset ||
        (!base && (opf_look_read_memory(mapped->tid, part->start, magic, SELFMAG) != SELFMAG ||
                   memcmp(magic, ELFMAG, SELFMAG) != 0)))
      return 0;
    base = base ?: part->start;
    g_byte_array_set_size(image, MAX(length, (guint)(part->offset + part->size)));
    memset(image->data + length, 0, image->len - length);
    opf_look_read_memory(mapped->tid, part->start, image->data + part->offset, part->size);
  }
  return base;
}

/* Once a memfd is closed, only the process's memory still holds any of it. */
static OpfBinary *rebuild_memfd(OpfMappedFiles *files, const OpfPerfRecord *mapped,
                                const char *path, const char *key)
{
  OpfBinary *binary = NULL;

  if (g_hash_table_lookup_extended(files->rebuilt, key, NULL, (gpointer *)&binary))
    return binary;
  GByteArray *image = g_byte_array_new();
  guint64 base = files->copied < ALL_COPIES ? gather_parts(files, mapped, image) : 0;
  gboolean is_elf = base && opf_elf_complete_loaded(image, base);
  g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(image);

  if (is_elf && (binary = opf_binary_new_from_bytes(bytes, path, NULL)))
    files->copied += g_bytes_get_size(bytes);
  g_hash_table_insert(files->rebuilt, g_strdup(key), binary);
  return binary;
}

OpfBinary *opf_mapped_files_open(OpfMappedFiles *files, const OpfPerfRecord *mapped, GError **error)
{
  const OpfPerfMapping *mapping = &mapped->mapping;
  if (g_str_equal(mapping->path, "[vdso]"))
    return open_vdso(files, mapping, error);

  g_autofree char *path = opf_perf_mapping_file_path(mapping);
  g_autofree char *key = g_strdup_printf("%jx %s", (uintmax_t)mapping->inode, path);
  g_autoptr(GError) cause = NULL;
  struct stat status;
  g_auto(OpfFd) fd = open_file(files, mapped, path, &status, &cause);

  /* A process that was quick to go may have mapped a file that we know from another. */
  OpfBinary *binary = fd >= 0 ? read_file(files, fd, &status, path, mapped->pid, &cause)
                              : g_hash_table_lookup(files->by_mapping, key);
  if (!binary && fd < 0 && g_str_has_prefix(path, "/memfd:"))
    binary = rebuild_memfd(files, mapped, path, key);
  if (!binary) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
  }
  g_hash_table_insert(files->by_mapping, g_steal_pointer(&key), binary);
  return opf_binary_ref(binary);
}
