#include "config.h"

#include "formats/perf-data/machine.h"

#include <elf.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/naming.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define MAX_INODES_TRIED 64
#define AARCH64_REGISTERS 0x1ffffffffU

static guint architecture_named(const char *name)
{
  static const struct {
    const char *pattern;
    guint machine;
  } known[] = {
      {"x86_64", EM_X86_64}, {"i?86", EM_386}, {"aarch64*", EM_AARCH64},
      {"arm64", EM_AARCH64}, {"arm*", EM_ARM},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(known); i++)
    if (opf_text_matches(known[i].pattern, name))
      return known[i].machine;
  return EM_NONE;
}

/* A perf that was killed has not said, but the registers that it asked for may tell. */
static guint find_architecture(const OpfPerfDataHeader *header, const struct utsname *here)
{
  if (header->architecture)
    return architecture_named(header->architecture);
  for (guint i = 0; i < header->events->len; i++) {
    guint64 registers = g_array_index(header->events, OpfPerfDataEvent, i).attr.sample_regs_user;
    if (registers == AARCH64_REGISTERS)
      return EM_AARCH64;
  }
  return architecture_named(here->machine);
}

OpfPerfMachine opf_perf_machine(const OpfImport *import, const OpfPerfDataHeader *header)
{
  struct utsname here;

  uname(&here);
  guint architecture = find_architecture(header, &here);
  return (OpfPerfMachine){import, header, opf_naming_locator(import->options), architecture,
                          g_strcmp0(header->host, here.nodename) == 0 &&
                              architecture == architecture_named(here.machine)};
}

void opf_perf_machine_clear(OpfPerfMachine *machine)
{
  opf_locator_unref(machine->locator);
}

void opf_perf_machine_see(OpfPerfMachine *machine, const OpfPerfMapping *mapping)
{
  if (!machine->is_local && !machine->header->host && mapping->inode != 0 &&
      machine->n_inodes_tried++ < MAX_INODES_TRIED)
    machine->is_local = opf_naming_has_inode(mapping->path, mapping->inode);
}

static const char *build_id_of(const OpfPerfMachine *machine, const char *path)
{
  const char *build_id = g_hash_table_lookup(machine->header->build_ids, path);
  return build_id ? build_id : "";
}

static gboolean has_running_kernel(const OpfPerfMachine *machine)
{
  const char *build_id = build_id_of(machine, KERNEL_PATH);
  g_autofree char *running = opf_kernel_running_build_id();
  struct utsname here;

  if (*build_id && *running)
    return g_str_has_prefix(build_id, running);
  uname(&here);
  return machine->is_local &&
         (!machine->header->kernel || g_str_equal(machine->header->kernel, here.release));
}

static gboolean is_newer_than_recording(const OpfPerfMachine *machine, const OpfBinary *binary)
{
  guint64 recorded = machine->import->contents.modified / G_USEC_PER_SEC;
  return recorded > 0 && opf_binary_modified(binary) > recorded;
}

static OpfBinary *open_binary(const OpfPerfRecord *mapped, char **wanted, gpointer data,
                              GError **error)
{
  const OpfPerfMachine *machine = data;
  const OpfReadOptions *options = machine->import->options;
  const OpfPerfMapping *mapping = &mapped->mapping;
  const char *build_id =
      *mapping->build_id ? mapping->build_id : build_id_of(machine, mapping->path);

  if (!*build_id && g_str_equal(mapping->path, "[vdso]") && has_running_kernel(machine)) {
    gboolean is_32_bit = machine->architecture == EM_X86_64 && mapping->start <= G_MAXUINT32;
    OpfBinary *vdso = opf_binary_new_vdso(is_32_bit ? EM_386 : machine->architecture);
    if (vdso)
      return vdso;
  }
  *wanted = g_strdup(build_id);
  g_autoptr(OpfBinary) binary =
      opf_naming_find(options, machine->locator, mapping->path, build_id, machine->is_local, error);
  gboolean was_pointed_to = options->sysroot || options->executable || options->image_dirs;
  if (binary && !*build_id && !was_pointed_to && is_newer_than_recording(machine, binary)) {
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("The file has changed since the recording."));
    return NULL;
  }
  return g_steal_pointer(&binary);
}

/* perf keeps a copy of kallsyms in its build-id cache. */
static int open_cached_kallsyms(const char *build_id)
{
  g_autofree char *path =
      g_build_filename(g_get_home_dir(), ".debug", KERNEL_PATH, build_id, "kallsyms", NULL);
  return *build_id ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

static OpfKernel *open_kernel(const char *anchor, guint64 anchor_address, char **build_id,
                              gpointer data)
{
  const OpfPerfMachine *machine = data;

  *build_id = g_strdup(build_id_of(machine, KERNEL_PATH));
  int kallsyms = open_cached_kallsyms(*build_id);
  if (kallsyms < 0 && has_running_kernel(machine))
    kallsyms = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
  return opf_naming_kernel(machine->import->options, kallsyms, anchor, anchor_address);
}

static gboolean locate_jit(guint32 pid, OpfJitPlace *place, gpointer data)
{
  const OpfPerfMachine *machine = data;

  *place = (OpfJitPlace){machine->import->options->sysroot, pid};
  return machine->is_local || place->root;
}

OpfPerfHost opf_perf_machine_host(OpfPerfMachine *machine)
{
  return (OpfPerfHost){.machine = machine->architecture,
                       .locator = machine->locator,
                       .naming = opf_naming_flags(machine->import->options),
                       .include_idle = TRUE,
                       .open_binary = open_binary,
                       .open_kernel = open_kernel,
                       .locate_jit = locate_jit,
                       .data = machine};
}
