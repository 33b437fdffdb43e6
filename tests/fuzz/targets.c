#include "fuzz/targets.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

gboolean opf_fuzz_is_thorough;

/* Formats that share a function have their own seeds and their own time. */
static const struct {
  const char *name;
  OpfFuzzTarget run;
} targets[] = {
    {"capture", opf_fuzz_capture},
    {"capture-framing", opf_fuzz_capture_framing},
    {"perf-data", opf_fuzz_profile},
    {"perf-script", opf_fuzz_profile},
    {"folded", opf_fuzz_profile},
    {"pprof", opf_fuzz_profile},
    {"gperftools", opf_fuzz_profile},
    {"speedscope", opf_fuzz_profile},
    {"syscap", opf_fuzz_profile},
    {"cpuprofile", opf_fuzz_profile},
    {"mark-ring", opf_fuzz_mark_ring},
    {"traps", opf_fuzz_traps},
    {"wakeups", opf_fuzz_wakeups},
    {"callgrind", opf_fuzz_profile},
    {"gmon", opf_fuzz_profile},
    {"oprofile", opf_fuzz_oprofile},
    {"elf", opf_fuzz_elf},
    {"loaded-elf", opf_fuzz_loaded_elf},
    {"split-dwarf", opf_fuzz_split_dwarf},
    {"unwind", opf_fuzz_unwind},
    {"symbol-list", opf_fuzz_symbol_list},
    {"python", opf_fuzz_python},
    {"runtimes", opf_fuzz_runtimes},
    {"name", opf_fuzz_name},
    {"lines", opf_fuzz_lines},
    {"event", opf_fuzz_event},
    {"typed", opf_fuzz_typed},
    {"daemonrc", opf_fuzz_daemonrc},
    {"cgroups", opf_fuzz_cgroups},
    {"boot-unit", opf_fuzz_boot_unit},
    {"proc-files", opf_fuzz_proc_files},
    {"lab-files", opf_fuzz_lab_files},
#ifdef HAS_MARKDOWN
    {"markdown", opf_fuzz_markdown},
#endif
    {"heap-lanes", opf_fuzz_heap_lanes},
    {"hand-in", opf_fuzz_hand_in},
    {"broker", opf_fuzz_broker},
    {"remote-capture", opf_fuzz_remote_capture},
    {"remote-messages", opf_fuzz_remote_messages},
    {"greeting", opf_fuzz_greeting},
    {"recorder", opf_fuzz_recorder},
};

OpfFuzzTarget opf_fuzz_target(const char *name)
{
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  for (gsize i = 0; i < G_N_ELEMENTS(targets); i++)
    if (g_strcmp0(name, targets[i].name) == 0)
      return targets[i].run;
  g_printerr("There is no such fuzz target.\n");
  exit(EXIT_FAILURE);
}

int opf_fuzz_file(const guint8 *data, gsize size)
{
  int fd = memfd_create("input", MFD_CLOEXEC);
  g_assert_cmpint(pwrite(fd, data, size, 0), ==, size);
  return fd;
}
