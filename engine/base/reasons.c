#include "config.h"

#include "base/reasons.h"

#include <glib/gi18n.h>

const OpfWording opf_reasons[] = {
    /* Translators: a label and its value, or what failed and why. */
    {"because", N_("%s: %s")},

    /* Why a file could not be read */
    {"cannot-open", N_("Cannot open “%s”")},
    {"not-regular", N_("“%s” is not a regular file")},
    {"elf-header-damaged", N_("The ELF header of “%s” is damaged")},
    {"not-elf", N_("“%s” is not an ELF file")},
    {"cannot-map", N_("Cannot read “%s”: %s")},
    {"file-damaged", N_("“%s” is damaged or cut short")},
    {"no-file", N_("No file was found for “%s”")},
    {"other-build", N_("“%s” is not the build that was recorded")},
    {"no-kernel-symbols", N_("The kernel's symbols are not available")},
    {"no-vdso", N_("The kernel’s vdso cannot be read")},
    {"file-replaced", N_("The file was replaced before it could be read")},
    {"image-changed",
     N_("The file has changed since the recording. “--sysroot /” uses it anyway.")},
    {"image-missing", N_("The file is not here. Say where it is with --sysroot or --image-path.")},

    /* Why a JVM gave no names */
    {"jvm-unreachable", N_("Cannot reach the JVM of process %u")},
    {"jvm-too-old",
     N_("The JVM of process %u cannot write a map of its code. Java 17 and later can")},
    {"no-jvm", N_("Process %u is no JVM that can be asked for a map of its code")},

    /* Why the kernel or the broker refused */
    {"grant-lacks-process", N_("The permission for your own processes does not cover process %d, "
                               "which belongs to another user or protects its memory")},
    {"grant-lacks-event", N_("The permission for your own processes does not cover an event that "
                             "sees other processes too")},
    {"root-only", N_("Only root can use this kind of event; the privileged helper never opens it")},
    {"helper-confused", N_("The privileged helper did not understand a request")},
    {"foreign-process", N_("Only administrators may profile process %d, which belongs to another "
                           "user or protects its memory")},
    {"seccomp", N_("A seccomp filter, such as a container’s, blocks perf events. Give the "
                   "container CAP_PERFMON, or record from outside it")},
    {"kernel-refuses", N_("The kernel refuses this event: it needs more privilege, or a security "
                          "module such as SELinux or AppArmor forbids it")},
    {"too-many-files",
     N_("Too many open files: the limit is %lu, and each event takes one for each thread and CPU. "
        "Raise it with “ulimit -n”, or record fewer CPUs or events")},
    {"helper-ended", N_("The privileged helper has ended")},
    {"no-process", N_("There is no process %d, or it has ended")},
    {"perf-events-hidden", N_("This kernel has no perf events, or a sandbox hides them")},
    {"event-unsupported", N_("This machine does not support the event")},
    {"cannot-open-event", N_("The kernel cannot open the event")},
    {"cannot-read", N_("Cannot read “%s”")},
    {"paranoid-all",
     N_("This kernel lets only administrators profile (kernel.perf_event_paranoid is %d)")},
    {"paranoid-system",
     N_("Only administrators may profile the whole system (kernel.perf_event_paranoid is %d)")},
    {"paranoid-kernel",
     N_("Only administrators may profile the kernel (kernel.perf_event_paranoid is %d)")},

    /* Why an event cannot be measured, as a clause that follows its name */
    {"vm-lacks-counters", N_("this virtual machine has no hardware counters")},
    {"no-counter-driver", N_("the kernel has no driver for this processor's hardware counters")},
    {"needs-system-grant",
     N_("it watches the whole machine, which needs an administrator's permission")},
    {"needs-kernel-grant",
     N_("it happens in the kernel, which needs an administrator's permission to watch")},
    {"needs-grant", N_("it needs an administrator's permission")},
    {"too-precise", N_("this machine cannot sample it that precisely")},
    {"counted-system-only", N_("it can only be counted, and only for the whole system")},
    {"wrong-way", N_("this processor cannot measure it in that way")},
    {"no-such-counter", N_("this processor has no such counter")},
    {"kernel-lacks-event", N_("this kernel does not have it")},
    {"counted-together-only", N_("it can only be counted, in kernel and user code together")},
    {"counters-held", N_("another program holds the counters that it needs")},
    {"no-perf-events", N_("this kernel was built without perf events")},
    {"no-such-unit", N_("this machine has no such monitoring unit")},
    {"not-on-chosen-cpus", N_("none of the chosen CPUs has it")},
    {"not-per-thread", N_("it cannot be counted for each thread")},
    {"system-only", N_("it can be measured only for the whole system")},
    {NULL},
};

char *opf_reason_text(const char *message)
{
  return opf_message_word(message, (const OpfWording *const[]){opf_reasons, NULL});
}
