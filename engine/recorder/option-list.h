/* Every option of a recording, one row each. The rows make OpfRecordOptions, the request to the
 * recorder, saved presets, the command line with its help and completion, the command that the
 * window echoes, and the manual page. Define these two, and include this file:
 *
 *   OPTION(C type, member, kind, uses, ...)    a member of OpfRecordOptions
 *   SPELLING(member, kind, uses, ...)          another way to set a member on the command line
 *
 * `kind` is an OpfOptionKind and `uses` are OpfOptionUses, without their prefixes. The rest are
 * members of OpfOptionWords, where SETS(value) gives `choice`. Saved settings hold the members'
 * names, so never rename one. */

/* What to record. */
OPTION(GStrv, events, WORDS, MEASURING | ECHOED | OF_PRESET, .name = "events", .letter = 'e',
       .value = N_("EVENTS"), .help = N_("Events, as “opflame-cli events” lists them"),
       .manual = "Separate them by commas, in the syntax of perf (cycles:u) or of OProfile "
                 "(CPU_CLK_UNHALTED:500000:0:1:1). Sampling uses cpu-clock by default.")
OPTION(gboolean, count_only, FLAG, OF_PRESET, .name = NULL) /* count `events`, and sample nothing */
OPTION(OpfCountSplit, count_split, CHOICE, SETTING, .name = NULL)

/* Simulation, in place of all that is sampled. */
OPTION(gboolean, simulate, FLAG, SAMPLING | ECHOED | OF_PRESET, .name = "simulate",
       .help = N_("Simulate cache and branch misses with Valgrind, slowly"),
       .manual = "It needs no counters and no permission. The command runs 20 to 100 times "
                 "slower. An event such as cache-misses after -e becomes the first.")
OPTION(char *, caches, TEXT, SAMPLING | ECHOED | SETTING, .name = "caches", .value = N_("CACHES"),
       .help = N_("The caches to simulate, such as LL=2M"),
       .manual = "Separate them by spaces. Each is I1, D1 or LL with its size, and perhaps its "
                 "ways and the bytes of a "
                 "line. The default is I1=32K,8,64 D1=32K,8,64 LL=8M,16,64.")

/* How to sample. The rate and the period apply to events that name neither. */
OPTION(guint64, frequency, LARGE_NUMBER, SAMPLING | ECHOED | SETTING, .name = "freq", .letter = 'F',
       .value = N_("HZ"), .help = N_("Samples a second (default 999)"))
OPTION(guint64, period, LARGE_NUMBER, SAMPLING | ECHOED | SETTING, .name = "count", .letter = 'c',
       .value = N_("PERIOD"), .help = N_("Take one sample every PERIOD events"))
OPTION(gboolean, off_cpu, FLAG, SAMPLING | ECHOED | OF_PRESET, .name = "off-cpu",
       .help = N_("Measure where threads wait, too"),
       .manual = "That is the default, unless you choose events, CPUs or the whole system. Where "
                 "the kernel is included, this option also takes the stack of every single wait.")
OPTION(
    guint64, allocations, ALLOCATIONS, SAMPLING | ECHOED | OF_PRESET, .name = "allocations",
    .value = "[MEAN_BYTES|all]", .help = N_("Measure a command’s heap, too"),
    .manual =
        "This adds the events allocated, allocations, peak, leaked and temporary, and takes no "
        "privilege. A "
        "small run is counted exactly, and a larger one is sampled. MEAN_BYTES fixes the distance "
        "between samples, and all counts every allocation.")
OPTION(gboolean, latency, FLAG, SAMPLING | ECHOED, .name = "latency",
       .help = N_("Measure the wake-ups of periodic threads, even if that takes a password"),
       .manual = "It takes the permission for the whole system. By default they are measured where "
                 "that takes no password, from the moment that a thread is found to be periodic.")
OPTION(OpfCallGraph, call_graph, CALL_GRAPH, SAMPLING | ECHOED | SETTING, .name = "call-graph",
       .value = "dwarf[,BYTES]|fp|none", .help = N_("How to follow stacks (default dwarf,32768)"),
       .manual = "dwarf unwinds a copy of BYTES bytes of the stack, fp follows frame pointers, "
                 "and none records no stacks.")
OPTION(guint32, stack_bytes, NUMBER, SETTING, .name = NULL)
OPTION(guint32, max_depth, NUMBER, SAMPLING | ECHOED | SETTING, .name = "max-depth",
       .value = N_("FRAMES"), .help = N_("Follow at most FRAMES calls"))
OPTION(guint32, ring_kib, NUMBER, SAMPLING | ECHOED | SETTING, .name = "ring-size",
       .value = N_("KIB"), .help = N_("Size of each CPU’s buffer"))
OPTION(guint32, wakeup_kib, NUMBER, SAMPLING | ECHOED | SETTING, .name = "wakeup",
       .value = N_("KIB"), .help = N_("Empty a buffer once it holds so much"))
OPTION(char *, vmlinux, TEXT, SAMPLING | ECHOED | SETTING, .name = "vmlinux", .letter = 'k',
       .value = N_("FILE"), .help = N_("Take kernel names and lines from this image"))
OPTION(GStrv, debug_dirs, WORDS, SAMPLING | ECHOED, .name = "debug-dir", .value = N_("DIR"),
       .help = N_("Look for debug information here too"))
OPTION(gboolean, include_idle, FLAG, SAMPLING | ECHOED, .name = "idle",
       .help = N_("Keep the samples of idle CPUs"))
OPTION(gboolean, jit_options, FLAG, SAMPLING | ECHOED | SETTING, .name = "jit",
       .help = N_("Tell Java and Node to publish their names"))
OPTION(gboolean, no_marks, FLAG, SAMPLING | ECHOED, .name = "no-marks",
       .help = N_("Do not collect the program’s marks"),
       .manual = "By default a command inherits a socket and SYSPROF_CONTROL_FD, through which "
                 "GTK 4 and other users of Sysprof's library send their frames and marks.")

/* Privilege. */
OPTION(OpfKernelMode, kernel, CHOICE, MEASURING | ECHOED | SETTING, .name = "kernel",
       SETS(OPF_KERNEL_REQUIRED), .help = N_("Include the kernel, even if that takes a password"),
       .manual = "By default it is included where that takes none.")
SPELLING(kernel, CHOICE, MEASURING | ECHOED, .name = "no-kernel", SETS(OPF_KERNEL_NEVER),
         .help = N_("Leave out the kernel"))
OPTION(gboolean, no_privilege, FLAG, MEASURING, .name = "no-privilege",
       .help = N_("Never ask for a password"), .manual = "Fail where one would be needed.")

/* When and whom. */
OPTION(double, duration, LONG_SECONDS, MEASURING | ECHOED, .name = "duration",
       .value = N_("SECONDS"), .help = N_("Stop after this time"),
       .manual = "A command then gets SIGTERM, once, and is waited for.")
OPTION(double, kill_after, LONG_SECONDS, MEASURING, .name = "kill-after", .value = N_("SECONDS"),
       .help = N_("Kill the command if it still runs SECONDS after a stop"),
       .manual = "The exit status is then 137. Without this option, a command is never killed.")
OPTION(double, delay, SECONDS, MEASURING | ECHOED, .name = "delay", .value = N_("SECONDS"),
       .help = N_("Begin to measure after this time"))
OPTION(char *, cpus, TEXT, MEASURING | ECHOED, .name = "cpu", .letter = 'C', .value = N_("CPUS"),
       .help = N_("Measure only on these CPUs, such as 0,2-3"))
OPTION(GArray *, pids, PIDS, MEASURING | ECHOED, .name = "pid", .letter = 'p', .value = N_("PIDS"),
       .help = N_("Attach to running processes"),
       .manual = "They go on afterwards. A command then only decides how long to measure.")
OPTION(OpfTarget, target, CHOICE, MEASURING | ECHOED, .name = "system-wide", .letter = 'a',
       SETS(OPF_TARGET_SYSTEM), .help = N_("Measure the whole system"))
OPTION(gboolean, is_boot, FLAG, 0, .name = NULL) /* of the whole system, for recorder/boot */

/* Where. With `host`, `directory` is a folder there, and `environment` adds to the one there. */
OPTION(char *, host, TEXT, MEASURING | ECHOED, .name = "host", .value = N_("[USER@]HOST"),
       .help = N_("Record on another machine, through ssh"),
       .manual = "The command, its folder and the process ids are that machine's, and the capture "
                 "is written here. Names and source come from files here that have the same build "
                 "id: in the current folder, in each --debug-dir and in the --sysroot.")
OPTION(char *, sysroot, TEXT, SAMPLING | ECHOED, .name = "sysroot", .value = N_("DIR"),
       .help = N_("With --host: the unstripped copy of that machine’s files"))
OPTION(gboolean, copy_recorder, FLAG, MEASURING, .name = "copy-recorder",
       .help = N_("With --host: copy the recorder there without asking, if it has none"))

/* The command. Without a folder or an environment it gets the client's. */
OPTION(GStrv, command, WORDS, 0, .name = NULL)
OPTION(char *, directory, TEXT, MEASURING, .name = "directory", .value = N_("DIR"),
       .help = N_("Run the command in this folder"))
OPTION(GStrv, environment, WORDS, 0, .name = NULL)
OPTION(gboolean, is_shell_job, FLAG, 0, .name = NULL) /* it shares the client's process group */
OPTION(gboolean, is_repeated, FLAG, 0, .name = NULL)  /* the run is one of a series */
OPTION(guint32, wrong_answer_status, NUMBER, 0, .name = NULL) /* of a lab's program, or 0 */

/* The capture. */
OPTION(gboolean, with_arguments, FLAG, SAMPLING | ECHOED | SETTING, .name = "with-arguments",
       .help = N_("Keep all arguments of every process, secrets too"),
       .manual =
           "By default the capture has the command that you typed, and of other command lines "
           "only the program, the names of options, and arguments that name files.")
OPTION(char *, output, TEXT, 0, .name = NULL)
OPTION(gboolean, append, FLAG, 0, .name = NULL)      /* add a run to `output` */
OPTION(gboolean, keep_others, FLAG, 0, .name = NULL) /* if `output` exists, take a free name */
OPTION(gboolean, is_scratch, FLAG, 0, .name = NULL)  /* the client removes `output` */
