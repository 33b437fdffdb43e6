#include "config.h"

#include "recorder/process/local-host.h"

#include <glib/gi18n.h>
#include <link.h>
#include <signal.h>

#include "recorder/process/mapped-files.h"
#include "recorder/process/proc.h"
#include "recorder/process/watch/look.h"
#include "symbols/jit/runtimes.h"

/* The linker puts this program's own ELF header here. */
extern const ElfW(Ehdr) __ehdr_start;

struct OpfLocalHost {
  const OpfRecordOptions *options;
  OpfAccess *access;
  OpfMappedFiles *files;
  OpfLocator *locator;
  OpfBinary *vmlinux;
  GHashTable *jvms, *jit_users; /* sets of pids */
  guint64 started;              /* seconds since 1970 */
};

guint opf_local_machine(void)
{
  return __ehdr_start.e_machine;
}

OpfLocalHost *opf_local_host_new(const OpfRecordOptions *options, OpfAccess *access, GError **error)
{
  OpfBinary *vmlinux = NULL;

  if (options->vmlinux && !(vmlinux = opf_binary_open(options->vmlinux, NULL, error))) {
    g_prefix_error(error, _("%s: "), _("Cannot use the kernel image"));
    return NULL;
  }
  OpfLocalHost *local = g_new(OpfLocalHost, 1);
  *local = (OpfLocalHost){
      .options = options,
      .access = access,
      .files = opf_mapped_files_new(access, opf_local_machine()),
      .locator = opf_locator_new(NULL, (const char *const *)options->debug_dirs),
      .vmlinux = vmlinux,
      .jvms = g_hash_table_new(NULL, NULL),
      .jit_users = g_hash_table_new(NULL, NULL),
      .started = (guint64)(g_get_real_time() / G_USEC_PER_SEC),
  };
  return local;
}

void opf_local_host_free(OpfLocalHost *local)
{
  opf_mapped_files_free(local->files);
  opf_locator_unref(local->locator);
  g_clear_pointer(&local->vmlinux, opf_binary_unref);
  g_hash_table_unref(local->jvms);
  g_hash_table_unref(local->jit_users);
  g_free(local);
}

static OpfBinary *open_binary(const OpfPerfRecord *mapped, char **build_id, gpointer data,
                              GError **error)
{
  OpfLocalHost *local = data;

  if (opf_runtimes_is_jvm_library(mapped->mapping.path))
    g_hash_table_add(local->jvms, GUINT_TO_POINTER(mapped->pid));
  return opf_mapped_files_open(local->files, mapped, error);
}

static OpfKernel *open_kernel(const char *anchor, guint64 anchor_address, char **build_id,
                              gpointer data)
{
  const OpfLocalHost *local = data;
  *build_id = opf_kernel_running_build_id();
  return opf_kernel_new(opf_access_open_kallsyms(local->access, NULL), local->vmlinux, NULL, 0);
}

static gboolean locate_jit(guint32 pid, OpfJitPlace *place, gpointer data)
{
  OpfLocalHost *local = data;
  OpfTaskFacts facts;

  g_hash_table_add(local->jit_users, GUINT_TO_POINTER(pid));
  place->root = opf_mapped_files_root(local->files, pid);
  place->pid = opf_proc_inner_tid(pid, pid);
  /* Files are timed by a coarser clock. */
  place->not_before = (opf_proc_task(pid, pid, &facts) ? facts.started : local->started) - 1;
  return TRUE;
}

static char *read_command(guint32 pid, gpointer data)
{
  const OpfLocalHost *local = data;
  return opf_proc_command(pid, local->options->with_arguments);
}

OpfPerfHost opf_local_host_describe(OpfLocalHost *local, guint64 time_origin)
{
  return (OpfPerfHost){
      .machine = opf_local_machine(),
      .locator = local->locator,
      /* A boot's recorder can read files that the capture's reader cannot. */
      .naming = (local->options->is_boot ? 0 : OPF_NAMER_KEEP_SOURCE | OPF_NAMER_KEEP_CODE) |
                OPF_NAMER_SPARE_A_CORE,
      .max_depth = local->options->max_depth,
      .include_idle = local->options->include_idle,
      .time_origin = time_origin,
      .live = TRUE,
      .redacts_commands = !local->options->with_arguments,
      .open_binary = open_binary,
      .open_kernel = open_kernel,
      .locate_jit = locate_jit,
      .read_command = read_command,
      .read_memory = opf_look_read_memory,
      .data = local,
  };
}

gboolean opf_local_host_ask_jvms(OpfLocalHost *local, GError **error)
{
  g_autoptr(GList) pids = g_hash_table_get_keys(local->jvms);
  gboolean all_answered = TRUE;

  for (const GList *item = pids; item; item = item->next) {
    guint32 pid = GPOINTER_TO_UINT(item->data);
    if (kill((pid_t)pid, 0) == 0)
      all_answered &= opf_runtimes_ask_jvm(pid, all_answered ? error : NULL);
  }
  return all_answered;
}

void opf_local_host_clean_up(OpfLocalHost *local)
{
  opf_runtimes_clean_up(local->jit_users, local->options->directory);
}
