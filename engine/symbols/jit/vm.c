#include "symbols/jit/vm.h"

#include <elf.h>
#include <errno.h>

#include "base/proc.h"
#include "symbols/elf/symbol-table.h"
#include "symbols/jit/hotspot.h"
#include "symbols/jit/runtimes.h"
#include "symbols/jit/v8.h"

/* A machine that cannot be read is worth a warning once it has so many frames of generated code. */
#define NOTABLE_FRAMES 50

typedef enum {
  UNOPENED,
  READABLE,
  UNSUPPORTED,
  REFUSED,
} State;

struct OpfVm {
  OpfBuilder *builder;
  OpfBinary *binary;
  guint64 bias;
  guint32 pid;
  gboolean keeps_source, is_java;
  OpfRemote remote;
  OpfModuleId n_modules_seen;
  State state;
  guint n_unnamed;
  OpfHotspot *jvm;
  OpfV8 *v8;
};

OpfVm *opf_vm_new(OpfBuilder *builder, OpfBinary *binary, guint64 bias, guint32 pid, OpfVmRead read,
                  gboolean keeps_source)
{
  gboolean is_java = opf_runtimes_is_jvm_library(opf_binary_path(binary));

  if (!is_java && !opf_binary_holds_v8(binary))
    return NULL;
  OpfVm *vm = g_new(OpfVm, 1);
  *vm = (OpfVm){builder, opf_binary_ref(binary), bias, pid, keeps_source, is_java, {read}};
  return vm;
}

void opf_vm_free(OpfVm *vm)
{
  g_clear_pointer(&vm->jvm, opf_hotspot_free);
  g_clear_pointer(&vm->v8, opf_v8_free);
  opf_binary_unref(vm->binary);
  g_free(vm);
}

void opf_vm_begin_stack(OpfVm *vm, guint32 tid, guint64 time)
{
  opf_remote_begin(&vm->remote, tid, time);
}

static OpfJavaSources *find_java_sources(const OpfVm *vm)
{
  g_autofree char *link = g_strdup_printf("/proc/%u/cwd", vm->pid);
  g_autofree char *directory = g_file_read_link(link, NULL);
  gsize length = 0;
  g_autofree char *line = opf_proc_read(&length, "/proc/%u/cmdline", vm->pid);
  g_autoptr(GPtrArray) words = g_ptr_array_new();

  for (gsize at = 0; line && at < length; at += strlen(line + at) + 1)
    g_ptr_array_add(words, line + at);
  g_ptr_array_add(words, NULL);
  return opf_java_sources_new(vm->builder, opf_binary_root(vm->binary),
                              directory && g_path_is_absolute(directory) ? directory : "/",
                              (const char *const *)words->pdata, vm->keeps_source);
}

static gboolean open_jvm(OpfVm *vm)
{
  OpfHotspotLayout layout;
  guint64 structs, types;

  if (opf_binary_find_symbol(vm->binary, "gHotSpotVMStructs", &structs) &&
      opf_binary_find_symbol(vm->binary, "gHotSpotVMTypes", &types) &&
      opf_hotspot_layout_read(&layout, &vm->remote, structs + vm->bias, types + vm->bias))
    vm->jvm = opf_hotspot_new(vm->builder, &vm->remote, &layout, find_java_sources(vm));
  return vm->jvm != NULL;
}

static gboolean open_v8(OpfVm *vm)
{
  OpfV8Layout layout;

  if (opf_v8_layout_read(&layout, vm->binary))
    vm->v8 = opf_v8_new(vm->builder, &vm->remote, &layout, vm->keeps_source);
  return vm->v8 != NULL;
}

/* V8's frames look alike on both. HotSpot's slots and prologues do not. */
static gboolean is_known_processor(const OpfVm *vm)
{
  guint machine = opf_binary_machine(vm->binary);
  return machine == EM_X86_64 || (machine == EM_AARCH64 && !vm->is_java);
}

/* Many systems let a user read only the programs that the recorder has launched. A thread that has
 * ended fails in another way, and another may still do. */
static State open_machine(OpfVm *vm, guint64 code)
{
  errno = 0;
  if (!opf_remote_read(&vm->remote, code, &(guint8){0}, 1))
    return errno == EPERM || errno == EACCES || errno == ENOSYS ? REFUSED : UNOPENED;
  return is_known_processor(vm) && (vm->is_java ? open_jvm(vm) : open_v8(vm)) ? READABLE
                                                                              : UNSUPPORTED;
}

/* Its own functions then count as the work of the Java or JavaScript that called them. */
static void mark_as_interpreter(OpfVm *vm)
{
  while (vm->n_modules_seen < opf_builder_length(vm->builder, OPF_TABLE_MODULES)) {
    OpfModuleId id = vm->n_modules_seen++;
    OpfModule row = *(const OpfModule *)opf_builder_row(vm->builder, OPF_TABLE_MODULES, id);

    if (g_str_equal(row.path, opf_binary_path(vm->binary))) {
      row.flags = (row.flags & ~(guint32)OPF_MODULE_OWN) | OPF_MODULE_INTERPRETER;
      opf_builder_set(vm->builder, OPF_TABLE_MODULES, id, &row);
    }
  }
}

OpfVmStep opf_vm_step(OpfVm *vm, const OpfVmFrame *frame)
{
  /* A JVM's tables are ready by the time that it runs generated code. */
  if (vm->state == UNOPENED && (frame->is_generated || !vm->is_java))
    vm->state = open_machine(vm, frame->pc);
  if (vm->state == READABLE) {
    mark_as_interpreter(vm);
    return vm->is_java ? opf_hotspot_step(vm->jvm, frame) : opf_v8_step(vm->v8, frame);
  }

  if (vm->state != UNOPENED && frame->is_generated && ++vm->n_unnamed == NOTABLE_FRAMES)
    opf_builder_warn(vm->builder, NULL,
                     vm->state == REFUSED     ? "runtime-unreadable %s"
                     : is_known_processor(vm) ? "runtime-unsupported %s"
                                              : "runtime-unsupported/processor %s",
                     vm->is_java ? "Java" : "Node");
  return (OpfVmStep){OPF_NONE};
}
