#include "config.h"

#include "present/messages/wordings.h"

#include <glib/gi18n.h>

#include "base/reasons.h"

/* A text may be reworded at any time. A code stays for good, as captures hold it. */
static const OpfWording wordings[] = {
    /* Warnings. Scripts see the code up to its slash. */
    {"some-cores-only", N_("CPUs %s do not have the event “%s”, so what ran there is left out.")},
    {"took-turns", N_("For lack of counters, only %u%% of the time was sampled for “%s”. Its "
                      "weights are estimates, scaled up from that time. Choose fewer events.")},
    {"rate-clamped",
     N_("The rate of “%s” was lowered to the kernel’s limit of %lu samples a second.")},
    {"off-cpu-without-stacks",
     N_("Some waits have no stack and no cause, because the system does not let you look into "
        "that process. It often allows this only for programs that Opflame launches. Launch the "
        "program from Opflame, or record with permission: “--off-cpu --kernel”.")},
    {"lost-switches", N_("Threads changed places faster than Opflame could follow, so some of "
                         "their running time counts as waiting.")},
    {"stalls-missed/breakpoints",
     N_("Stalls could not be looked for, as the processor’s breakpoints are missing or in use. A "
        "debugger may have taken them.")},
    {"stalls-missed/memory", N_("Locked memory is short, so stalls could not be looked for in some "
                                "processes. “ulimit -l” sets the limit.")},
    {"stalls-missed/threads",
     N_("So many threads poll that stalls could not be looked for in all of them.")},
    {"stalls-missed/cpus", N_("Stalls cannot be looked for when only some CPUs are recorded.")},
    {"periods-missed", N_("So many threads are periodic that the later ones were not timed.")},
    {"new-cpus", N_("A CPU came online during the recording. What ran on it is missing.")},
    {"no-wakeups/refused", N_("Wake-ups could not be measured. %s")},
    {"no-wakeups/memory",
     N_("Locked memory is short, so wake-ups could not be measured. “ulimit -l” sets the limit.")},
    {"user-space-only",
     N_("Only user space was counted, as counting in the kernel takes privilege.")},
    {"user-space-only/asked", N_("Only user space was counted, as the recording asked.")},
    {"stack-copy-clamped", N_("Stack copies were cut to the kernel’s limit of %u bytes.")},
    {"frame-pointers-only",
     N_("On this type of processor, stacks are followed by frame pointers alone.")},
    {"privileged-program",
     N_("“%s” runs with other privileges than yours, so the kernel measures neither it nor what it "
        "starts. A recording of the whole system includes them.")},
    {"small-rings",
     N_("Locked memory is short, so each ring has only %zu KiB. “ulimit -l” sets the limit.")},
    {"small-stack-copies/memory",
     N_("Locked memory is short, so only %u bytes of each stack are copied, and deep stacks may be "
        "truncated. “ulimit -l” sets the limit.")},
    {"small-stack-copies/rings", N_("The rings are small, so only %u bytes of each stack are "
                                    "copied, and deep stacks may be truncated.")},
    {"children-left",
     NP_("The recording ended with the command, but %u process that it started was still running.",
         "The recording ended with the command, but %u processes that it started were still "
         "running.")},
    {"lost-mappings", N_("The kernel dropped reports of processes and libraries, so some may be "
                         "missing or have no names.")},
    {"lost-marks/rings",
     N_("Some of the program’s marks are missing. They came faster than Opflame could read them, "
        "or a child process wrote over its parent’s.")},
    {"lost-marks/limit", N_("Later marks were left out. A recording keeps %u of one name, and %u "
                            "in all.")},
    {"lost-marks/counters", N_("Only the first %u of the program’s counters are kept.")},
    {"lost-marks/times", N_("Marks with times outside the run were left out. A mark’s time must be "
                            "in nanoseconds of CLOCK_MONOTONIC.")},
    {"allocations-ignored", N_("The file holds Sysprof’s allocations, which are not read.")},
    {"bad-symbols/sysprof", N_("Names may be missing, as the symbols in the file are damaged.")},
    {"ended-early/helper",
     N_("The recording ended early, because the privileged helper was ended.")},
    {"ended-early/boot-size",
     N_("The recording reached its limit of %zu MiB, so the rest of the boot has no samples.")},
    {"ended-early/boot-recorder",
     N_("The recorder failed, so the boot lacks samples from then on. %s.")},
    {"ended-early/boot-killed", N_("The recorder was ended before it wrote anything, so there are "
                                   "only the times that systemd kept.")},
    {"no-units", N_("systemd did not answer, so the times of its units are missing.")},
    {"ended-early/keeper",
     N_("The recording ended early, because the command’s parent, opflame-keeper, was ended.")},
    {"heap-only", N_("The kernel does not let you measure time here, so only memory is recorded. "
                     "Add “--kernel” to record both; it may ask for a password.")},
    {"heap-unseen/static", N_("The allocations of “%s” cannot be seen, because it is linked "
                              "statically. Link it without “-static”.")},
    {"heap-unseen/go", N_("The allocations of “%s” cannot be seen, because Go manages its own "
                          "heap. Opflame opens the heap profiles that Go’s runtime/pprof writes.")},
    {"heap-unseen/sanitizer", N_("The allocations of “%s” cannot be seen, because a sanitizer has "
                                 "replaced its allocator. Build it without “-fsanitize”.")},
    {"heap-unseen/built-in",
     N_("“%s” has an allocator built in, so only the large pieces that this takes from the system "
        "are seen. Link the allocator as a shared library, or leave it out.")},
    {"heap-unseen/machine", N_("The allocations of “%s” cannot be seen, because it is built for "
                               "another type of processor than Opflame.")},
    {"heap-unseen/shielded",
     N_("The allocations of “%s” cannot be seen. It ran in a sandbox, as another user, or without "
        "the variable LD_PRELOAD that Opflame had set.")},
    {"heap-unseen/library", N_("Allocations cannot be recorded without “%s”. It must be readable, "
                               "and its path must have no space or colon.")},
    {"heap-unseen/memory",
     N_("Allocations cannot be recorded, because there is no memory to share with the program.")},
    {"lost-allocations", N_("The recorder was held up and missed some allocations or their "
                            "release, so the figures for memory may be wrong.")},
    {"ended-in-delay", N_("The recording ended before its start delay had passed.")},
    {"simulated/run",
     N_("Valgrind simulates this run, which makes the program 20 to 100 times slower. The counts "
        "are those of a simple model, and cannot be compared with measured ones.")},
    {"simulated/file", N_("Valgrind simulated these counts. They are those of a simple model, and "
                          "cannot be compared with measured ones.")},
    {"program-failed/instruction",
     N_("The program has an instruction that Valgrind does not know, such as one of AVX-512. "
        "Build it without -march=native.")},
    {"program-failed/wrong-answer",
     N_("The answer is wrong: the program ran to its end, but its result is not the one that the "
        "lab expects. Your change has altered what it computes.")},
    {"runtime-unsupported/processor",
     /* Translators: %s is Java or Node. */
     N_("Opflame cannot read the names of functions from %s on this kind of processor. With "
        "--jit it asks the program for them.")},
    {"runtime-unsupported",
     /* Translators: %s is Java or Node. */
     N_("Opflame cannot read the names of functions from this version of %s. With --jit it asks "
        "the program for them.")},
    {"runtime-unreadable",
     /* Translators: %s is Java or Node. */
     N_("Opflame cannot read the names of functions from %s, because the system does not let you "
        "look into that program. Let Opflame start it, or give --jit to ask it for them.")},
    {"python-unsupported",
     N_("Python’s functions in “%s” cannot be named, so the interpreter’s own are shown. Opflame "
        "reads CPython 3.11 to 3.14, in 64-bit builds that have a GIL.")},
    {"python-unreadable",
     N_("Python’s functions cannot be named, because the system does not let you look into that "
        "process. It often allows this only for programs that Opflame launches. Launch the "
        "program from Opflame.")},
    {"jit-names-missing", "%s"},
    {"damaged/capture", N_("The capture is damaged at byte %zu. Only what comes before is shown.")},
    {"ended-early/capture",
     N_("The recording ended early or the file was cut, so its last moments are missing.")},
    {"partly-read", N_("Only the start of this large capture has been read so far.")},
    {"two-weights", N_("Every line ends in two numbers, as in a differential file. The last is "
                       "taken as the weight, and the other as part of the function’s name.")},
    {"wrong-executable", N_("“%s” does not fit “%s”, so names may be wrong. Run the program again "
                            "if it has been rebuilt.")},
    {"binary-changed", N_("“%s” has another date than when it was sampled. If it was rebuilt, and "
                          "not just copied, its names are wrong.")},
    {"trace-ignored", N_("The file holds a hardware trace, which is not decoded. “perf inject "
                         "--itrace” turns it into samples.")},
    {"ended-early/perf", N_("perf did not finish the file. It is read up to offset %zu.")},
    {"negative-weights", N_("Values below zero, as in a difference of profiles, are left out.")},
    {"damaged/import", N_("%s What could be read is shown.")},
    /* Translators: the second is a sentence that says what is wrong with a file. */
    {"bad-symbols/module", N_("Names in %s may be missing. %s.")},
    {"bad-symbols/jit", N_("Names of generated code may be missing, as “%s” is damaged.")},

    /* The problems of modules and counters; base/reasons.c has more. */
    {"not-on-this-cpu", N_("this CPU does not have it")},
    {"known-at-end", N_("without --kernel it is known only for a command that ends by itself")},
    {"counters-taken", N_("the processor's counters were all taken by other events")},
    {"never-ran", N_("the command did not run while it was switched on")},
    {"debug-too-large",
     N_("The debug information in “%s” is too large for the memory that is free")},
    {"build-not-here",
     N_("No unstripped file with its build id was found on this machine. Build it "
        "with -g, and record from its folder or name that with --debug-dir or "
        "--sysroot.")},
    {"no-build-id", N_("It has no build id, so its unstripped file cannot be recognised. Link it "
                       "with -Wl,--build-id.")},
    {"debug-missing", N_("The debug information in “%s” was not found")},

    /* Damage in the files of other tools */
    {"damaged-at", N_("The file is damaged at offset %zu. %s")},
    {"damaged-on-line", N_("The file is damaged on line %llu. %s")},
    {"compressed-data-cut", N_("The compressed data breaks off.")},
    {"callgrind-line",
     N_("The line is neither a cost, a name nor a header of Callgrind’s format.")},
    {"folded-line", N_("A line should be a stack, a space and a weight.")},
    {"gmon-record", N_("A record is cut, or the file belongs to another program.")},
    {"perf-header", N_("perf’s header is cut or impossible.")},
    {"perf-record-unfit", N_("A record does not fit the description of its event.")},
    {"breaks-off", N_("It breaks off there.")},
    {"perf-record-size", N_("A record has an impossible size.")},
    {"perf-record-packed", N_("A compressed record cannot be unpacked.")},
    {"perf-script-line", N_("The line is neither a sample nor a frame of one.")},
    {"perf-script-cut", N_("The text stops inside that line, so its sample is left out.")},
    {"gperftools-count", N_("A stack has no count.")},
    {"gmon-histogram", N_("A histogram has no rate, or ends before it starts.")},
    {"pprof-entry", N_("An entry is malformed or refers to a missing one.")},
    {"speedscope-json", N_("The JSON breaks off, or is not what speedscope writes.")},
    {"speedscope-frame", N_("There is no frame with that index.")},
    {"speedscope-weight", N_("A weight is below zero, or is not a number.")},
    {"speedscope-time", N_("An event’s time is out of order, or is not a number.")},
    {"speedscope-type", N_("A value is not of the type that speedscope writes.")},
    {"speedscope-few-weights", N_("There are fewer weights than samples.")},
    {"speedscope-close", N_("A frame closes that is not open.")},
    {"speedscope-empty", N_("A profile has neither events nor samples with weights.")},
    {"sysprof-length", N_("A record is cut, or has an impossible size.")},
    {"sysprof-record", N_("A record is too short for its type, or has no time.")},
    {"v8-json", N_("The JSON breaks off, or is not what V8 writes.")},
    {"v8-type", N_("A value is not of the type that V8 writes.")},
    {"v8-node", N_("A node has no id of its own, or is among its own callers.")},
    {"v8-sample", N_("A sample names a node that is not there.")},
    {"v8-times", N_("The samples do not have one time each.")},
    {"oprofile-file", N_("“%s” is damaged at offset %zu.")},
    {"oprofile-unreadable", "%s."},
    {NULL},
};

char *opf_message_text(const char *message)
{
  return opf_message_word(message, (const OpfWording *const[]){wordings, opf_reasons, NULL});
}
