#include "access/machine.h"

#include <glob.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "access/cpus.h"
#include "base/limits.h"

#define SYSCTL "/proc/sys/kernel/"

/* The kernel's own defaults, for when /proc/sys is hidden. */
#define DEFAULT_MAX_SAMPLE_RATE 100000
#define DEFAULT_MAX_STACK 127
#define DEFAULT_MLOCK_KIB 516

/* The inode that the kernel fixes for the first user namespace. */
#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU
#define CPUID_HYPERVISOR (1U << 31)

static gint64 read_number(const char *path, gint64 fallback)
{
  g_autofree char *text = NULL;
  gint64 number;

  if (g_file_get_contents(path, &text, NULL, NULL) &&
      g_ascii_string_to_signed(g_strstrip(text), 10, G_MININT64, G_MAXINT64, &number, NULL))
    return number;
  return fallback;
}

/* Perf events heed only the capabilities that are held in the first user namespace. */
static gboolean has_capability(int capability)
{
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
  struct stat space;

  if (stat("/proc/self/ns/user", &space) == 0 && space.st_ino != INITIAL_USER_NAMESPACE)
    return FALSE;
  return syscall(SYS_capget, &header, sets) == 0 &&
         (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

static gboolean any_exists(const char *pattern)
{
  glob_t found;
  gboolean exists = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;

  globfree(&found);
  return exists;
}

static gboolean is_virtual_machine(void)
{
#if defined(__x86_64__) || defined(__i386__)
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & CPUID_HYPERVISOR);
#else
  return any_exists("{/sys/hypervisor/type,/proc/device-tree/hypervisor,/sys/firmware/qemu_fw_cfg,"
                    "/sys/bus/virtio/devices/*,/sys/bus/vmbus/devices/*}");
#endif
}

static void read_locked_memory(OpfMachine *machine)
{
  struct rlimit limit = {0};

  getrlimit(RLIMIT_MEMLOCK, &limit);
  /* For each CPU, and shared by all of a user's rings. */
  guint64 mlock_kib = read_number(SYSCTL "perf_event_mlock_kb", DEFAULT_MLOCK_KIB);
  if (limit.rlim_cur == RLIM_INFINITY || machine->paranoid == -1 || has_capability(CAP_IPC_LOCK))
    machine->lockable_bytes = OPF_UNLIMITED;
  else
    machine->lockable_bytes = mlock_kib * OPF_KIB * machine->n_cpus + limit.rlim_cur;
}

OpfMachine opf_machine_read(void)
{
  g_autoptr(GArray) cpus = opf_cpus_online();
  OpfMachine machine = {
      .paranoid = (int)read_number(SYSCTL "perf_event_paranoid", OPF_PARANOID_UNKNOWN),
      .kptr_restrict = (int)read_number(SYSCTL "kptr_restrict", 0),
      .max_sample_rate = read_number(SYSCTL "perf_event_max_sample_rate", DEFAULT_MAX_SAMPLE_RATE),
      .max_stack = read_number(SYSCTL "perf_event_max_stack", DEFAULT_MAX_STACK),
      .n_cpus = cpus->len,
      /* A processor's PMU is called "cpu", or else lists the cores of its kind. */
      .hardware_counters = any_exists("/sys/bus/event_source/devices/{cpu,cpum_cf,*/cpus}"),
      .virtual_machine = is_virtual_machine(),
      .container = any_exists("{/.dockerenv,/.flatpak-info,/run/.containerenv,"
                              "/run/systemd/container}"),
      .seccomp = prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0,
      .nmi_watchdog = read_number(SYSCTL "nmi_watchdog", 0) != 0,
  };

  /* Debian's strictest level does not give way to CAP_PERFMON. */
  machine.privileged = has_capability(CAP_SYS_ADMIN) ||
                       (has_capability(CAP_PERFMON) && machine.paranoid < OPF_PARANOID_NOTHING);
  read_locked_memory(&machine);
  return machine;
}
