#include "config.h"

#include "access/diagnosis.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "access/cpus.h"
#include "access/grants.h"
#include "base/limits.h"
#include "base/text.h"

/* A ring that holds some thirty samples with the default stack copy. */
#define COMFORTABLE_RING_BYTES OPF_MIB
#define COMFORTABLE_SAMPLE_RATE 1000
#define TEXT_WIDTH 78
#define TEXT_INDENT "      "

typedef struct {
  OpfDiagnosis *diagnosis;
  const OpfMachine *machine;
  OpfAccess *access;
  OpfCheck *check; /* the one that is being filled */
  OpfGrant own_grant, system_grant;
  gboolean own_action;
} Examination;

static void begin(Examination *exam, OpfCheckGroup group, const char *id, const char *title,
                  char *value)
{
  const OpfCheck check = {.id = id, .group = group, .title = title, .value = value};
  GArray *checks = g_array_append_val(exam->diagnosis->checks, check);

  exam->check = &g_array_index(checks, OpfCheck, checks->len - 1);
}

static void conclude(Examination *exam, OpfCheckState state, const char *meaning)
{
  exam->check->state = state;
  exam->check->meaning = meaning;
}

static void answer(Examination *exam, OpfCheckState state, const char *value, const char *meaning)
{
  exam->check->value = g_strdup(value);
  conclude(exam, state, meaning);
}

/* Returns 0 if the event opens, and else the reason as an errno value. */
static int try_event(Examination *exam, guint32 type, gboolean kernel, pid_t pid)
{
  G_STATIC_ASSERT((int)PERF_COUNT_SW_CPU_CLOCK == (int)PERF_COUNT_HW_CPU_CYCLES);
  const struct perf_event_attr attr = {.type = type,
                                       .config = PERF_COUNT_SW_CPU_CLOCK,
                                       .disabled = 1,
                                       .exclude_kernel = !kernel,
                                       .exclude_hv = 1};
  g_autoptr(GArray) cpus = opf_cpus_online();
  int cpu = pid < 0 ? (int)g_array_index(cpus, guint32, 0) : -1;
  int fd = opf_access_open_event(exam->access, &attr, pid, cpu, -1, NULL);

  return fd < 0 ? errno : close(fd);
}

/* Whether the paranoid level is what refuses, so that the broker would get further. */
static gboolean privilege_helps(const Examination *exam, int level)
{
  return !exam->machine->privileged && exam->machine->paranoid >= level && geteuid() != 0;
}

static void check_target(Examination *exam, gboolean kernel, pid_t pid, const char *use)
{
  int failure = try_event(exam, PERF_TYPE_SOFTWARE, kernel, pid);
  OpfGrant grant = pid < 0 ? exam->system_grant : exam->own_grant;

  if (!failure)
    answer(exam, OPF_CHECK_FINE, _("Allowed"), use);
  else if (failure != EACCES || !privilege_helps(exam, OPF_PARANOID_NO_SYSTEM))
    answer(exam, OPF_CHECK_BLOCKED, _("Not possible"),
           exam->machine->seccomp || exam->machine->container
               ? _("A container or sandbox blocks perf events. Give it CAP_PERFMON, or record from "
                   "outside it.")
               : _("The kernel lacks perf events, or a security module forbids them."));
  else if (grant == OPF_GRANT_ALLOWED)
    answer(exam, OPF_CHECK_FINE, _("Allowed through polkit"), use);
  else if (grant == OPF_GRANT_PASSWORD)
    answer(exam, OPF_CHECK_LIMITED, _("Needs an administrator’s password"), use);
  else if (grant == OPF_GRANT_DENIED)
    answer(exam, OPF_CHECK_BLOCKED, _("Denied"),
           _("The kernel refuses, and this machine’s polkit rules do too. Ask its administrator."));
  else
    answer(exam, OPF_CHECK_BLOCKED, _("Needs root"),
           _("The kernel refuses, and without polkit Opflame cannot ask for permission."));
}

static void check_targets(Examination *exam)
{
  begin(exam, OPF_CHECKS_TARGETS, "own-processes", _("Your own programs"), NULL);
  check_target(exam, FALSE, 0, _("Shows where the programs that you start spend their time."));
  begin(exam, OPF_CHECKS_TARGETS, "kernel", _("Their time in the kernel"), NULL);
  check_target(exam, TRUE, 0,
               _("Adds the work of system calls and page faults, and the stacks where threads "
                 "wait."));
  begin(exam, OPF_CHECKS_TARGETS, "system", _("The whole system"), NULL);
  check_target(exam, TRUE, -1, _("Covers every process and CPU, and other users’ programs."));
}

static void check_paranoid(Examination *exam)
{
  int level = exam->machine->paranoid;

  begin(exam, OPF_CHECKS_MACHINE, "paranoid", _("Paranoid level"),
        level == OPF_PARANOID_UNKNOWN ? g_strdup(_("Unknown")) : g_strdup_printf("%d", level));
  if (level == OPF_PARANOID_UNKNOWN) {
    conclude(exam, OPF_CHECK_BLOCKED, _("This kernel does not offer perf events."));
  } else if (exam->machine->privileged) {
    conclude(exam, OPF_CHECK_FINE, _("It limits ordinary users, but not this process."));
  } else if (level >= OPF_PARANOID_NOTHING) {
    conclude(exam, OPF_CHECK_LIMITED,
             _("Above 2, the kernels of Debian and Ubuntu let no user profile anything without "
               "permission. At 2, you could profile your own programs freely."));
    exam->check->command = "sudo sysctl kernel.perf_event_paranoid=2";
  } else if (level == OPF_PARANOID_NO_KERNEL) {
    conclude(exam, OPF_CHECK_FINE,
             _("Users may profile their own programs, but not the kernel or the whole system."));
  } else if (level == OPF_PARANOID_NO_SYSTEM) {
    conclude(exam, OPF_CHECK_FINE,
             _("Users may profile their own programs and the kernel, but not the whole system."));
  } else {
    conclude(exam, OPF_CHECK_FINE, _("Users may profile everything, even other users’ programs."));
  }
}

static void check_counters(Examination *exam)
{
  int failure = try_event(exam, PERF_TYPE_HARDWARE, FALSE, 0);
  gboolean refused = failure == EACCES || failure == EPERM;

  begin(exam, OPF_CHECKS_MACHINE, "hardware-counters", _("Hardware counters"), NULL);
  if (!failure || (refused && exam->machine->hardware_counters))
    answer(exam, OPF_CHECK_FINE, _("Available"),
           _("Cycles, instructions, cache misses and branch misses can be measured. A recording "
             "samples CPU time unless you choose them."));
  else if (exam->machine->virtual_machine)
    answer(exam, OPF_CHECK_LIMITED, C_("hardware counters", "None"),
           _("This virtual machine has none. A default recording samples CPU time and does not "
             "need them, but cycles, cache misses and branch misses cannot be measured. Some "
             "hypervisors can switch on a virtual PMU."));
  else
    answer(exam, OPF_CHECK_LIMITED, C_("hardware counters", "None"),
           _("The kernel has no driver for this processor’s counters. A default recording samples "
             "CPU time and does not need them, but cycles, cache misses and branch misses cannot "
             "be measured."));
}

static void check_locked_memory(Examination *exam)
{
  guint64 bytes = exam->machine->lockable_bytes;

  begin(exam, OPF_CHECKS_MACHINE, "locked-memory", _("Locked memory"),
        bytes == OPF_UNLIMITED ? g_strdup(C_("locked memory", "Unlimited"))
                               : g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS));
  if (bytes / exam->machine->n_cpus >= COMFORTABLE_RING_BYTES) {
    conclude(exam, OPF_CHECK_FINE,
             _("Samples wait in locked memory until they are read. There is enough of it."));
  } else {
    conclude(exam, OPF_CHECK_LIMITED,
             _("Samples wait in locked memory until they are read, and each CPU has little of it. "
               "Deep stacks may be cut short, or samples lost."));
    exam->check->command = "sudo sysctl kernel.perf_event_mlock_kb=4100";
  }
}

static void check_watchdog(Examination *exam)
{
  begin(exam, OPF_CHECKS_MACHINE, "nmi-watchdog", _("NMI watchdog"), NULL);
  if (exam->machine->nmi_watchdog) {
    answer(exam, OPF_CHECK_LIMITED, _("On"),
           _("It keeps one hardware counter of each CPU for itself, so one event fewer can be "
             "counted at once. That matters only when you choose many events."));
    exam->check->command = "sudo sysctl kernel.nmi_watchdog=0";
  } else {
    answer(exam, OPF_CHECK_FINE, _("Off"), _("It takes no hardware counter away from you."));
  }
}

static void check_sample_rate(Examination *exam)
{
  guint64 rate = exam->machine->max_sample_rate;

  begin(exam, OPF_CHECKS_MACHINE, "sample-rate", _("Highest sampling rate"),
        g_strdup_printf(_("%'lu Hz"), (gulong)rate));
  if (rate >= COMFORTABLE_SAMPLE_RATE) {
    conclude(exam, OPF_CHECK_FINE, _("The kernel lowers it when taking samples costs too much."));
  } else {
    conclude(exam, OPF_CHECK_LIMITED,
             _("It is below the usual rate, so short runs give few samples."));
    exam->check->command = "sudo sysctl kernel.perf_event_max_sample_rate=10000";
  }
}

static void check_kernel_names(Examination *exam)
{
  int kallsyms = opf_access_open_kallsyms(exam->access, NULL);

  begin(exam, OPF_CHECKS_MACHINE, "kernel-names", _("Kernel function names"), NULL);
  if (kallsyms >= 0) {
    answer(exam, OPF_CHECK_FINE, _("Readable"), _("They come from /proc/kallsyms."));
    close(kallsyms);
  } else if (exam->machine->kptr_restrict < 2) {
    answer(exam, OPF_CHECK_FINE, _("With permission"),
           _("The permission to profile the kernel brings them along."));
  } else {
    answer(exam, OPF_CHECK_LIMITED, _("Hidden"),
           _("The kernel hides its addresses even from root, so its frames have no names."));
    exam->check->command = "sudo sysctl kernel.kptr_restrict=1";
  }
}

static void check_polkit(Examination *exam)
{
  gboolean needed = privilege_helps(exam, OPF_PARANOID_NO_SYSTEM);

  begin(exam, OPF_CHECKS_MACHINE, "polkit", "polkit", NULL);
  if (exam->own_grant == OPF_GRANT_NO_POLKIT)
    answer(exam, needed ? OPF_CHECK_LIMITED : OPF_CHECK_FINE, _("Not available"),
           needed ? _("pkexec or the polkit service is missing or cannot work here, so Opflame "
                      "cannot ask for permission.")
                  : _("This process has no need of it."));
  else if (exam->own_action)
    answer(
        exam, OPF_CHECK_FINE, _("Ready"),
        _("Opflame asks it only when the kernel refuses, and only a small helper runs as root."));
  else
    answer(exam, OPF_CHECK_LIMITED, _("Without Opflame’s policy"),
           _("Opflame runs from its build folder, or polkit has not found its policy. An "
             "administrator’s password works, but a lab’s rule does not."));
}

static void clear_check(gpointer check)
{
  g_free(((OpfCheck *)check)->value);
}

OpfDiagnosis *opf_diagnosis_new(void)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  OpfDiagnosis *diagnosis = g_new(OpfDiagnosis, 1);
  Examination exam = {diagnosis, &diagnosis->machine, access};

  *diagnosis = (OpfDiagnosis){opf_machine_read(), g_array_new(FALSE, FALSE, sizeof(OpfCheck))};
  g_array_set_clear_func(diagnosis->checks, clear_check);
  exam.system_grant = opf_grant_check(OPF_SCOPE_SYSTEM, &exam.own_action);
  exam.own_grant = opf_grant_check(OPF_SCOPE_OWN, &exam.own_action);

  check_targets(&exam);
  check_paranoid(&exam);
  check_counters(&exam);
  check_locked_memory(&exam);
  check_watchdog(&exam);
  check_sample_rate(&exam);
  check_kernel_names(&exam);
  check_polkit(&exam);
  return diagnosis;
}

void opf_diagnosis_free(OpfDiagnosis *diagnosis)
{
  g_array_unref(diagnosis->checks);
  g_free(diagnosis);
}

const char *opf_check_group_title(OpfCheckGroup group)
{
  return group == OPF_CHECKS_TARGETS ? _("What You Can Profile") : _("This Machine");
}

static void append_wrapped(GString *text, const char *paragraph)
{
  g_auto(GStrv) words = g_strsplit(paragraph, " ", -1);
  gsize column = TEXT_WIDTH;

  for (guint i = 0; words[i]; i++) {
    gsize width = opf_text_width(words[i]);
    gboolean fits = column + 1 + width <= TEXT_WIDTH;
    g_string_append_printf(text, "%s%s", fits ? " " : "\n" TEXT_INDENT, words[i]);
    column = (fits ? column + 1 : strlen(TEXT_INDENT)) + width;
  }
  g_string_append_c(text, '\n');
}

char *opf_diagnosis_to_text(const OpfDiagnosis *diagnosis)
{
  static const char marks[] = {
      [OPF_CHECK_FINE] = '+', [OPF_CHECK_LIMITED] = '!', [OPF_CHECK_BLOCKED] = 'x'};
  const OpfCheck *checks = (const OpfCheck *)diagnosis->checks->data;
  GString *text = g_string_new(NULL);

  for (guint i = 0; i < diagnosis->checks->len; i++) {
    const OpfCheck *check = &checks[i];
    if (i == 0 || check->group != checks[i - 1].group)
      g_string_append_printf(text, "%s%s\n", i ? "\n" : "", opf_check_group_title(check->group));
    g_string_append_printf(text, "  [%c] ", marks[check->state]);
    g_string_append_printf(text, _("%s: %s"), check->title, check->value);
    append_wrapped(text, check->meaning);
    if (check->command)
      g_string_append_printf(text, TEXT_INDENT "$ %s\n", check->command);
  }
  return g_string_free(text, FALSE);
}
