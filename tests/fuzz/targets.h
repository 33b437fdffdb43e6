/* The fuzz targets. Each parses and checks; none runs a typed command, signals or opens an event.
 * They run in a folder of their own that holds `program`, the executable that seeds refer to. */
#pragma once

#include <glib.h>

typedef void (*OpfFuzzTarget)(const guint8 *data, gsize size);

/* The target of that name. Exits if there is none. */
OpfFuzzTarget opf_fuzz_target(const char *name);

/* Whether an input gets all of the slow steps, or only a few that its bytes choose. */
extern gboolean opf_fuzz_is_thorough;

/* A descriptor of a file in memory with these bytes. */
int opf_fuzz_file(const guint8 *data, gsize size);

/* A file of any format. */
void opf_fuzz_profile(const guint8 *data, gsize size);
/* A capture, which is also read in part. */
void opf_fuzz_capture_framing(const guint8 *data, gsize size);
/* Chunks as a 16-bit type, a 16-bit size and unpacked content: the target adds the checksums. */
void opf_fuzz_capture(const guint8 *data, gsize size);
/* The capture that such chunks make. */
GByteArray *opf_fuzz_frame_capture(const guint8 *data, gsize size);
/* The files of a sample folder, each as a path, a NUL, a 16-bit size and content. */
void opf_fuzz_oprofile(const guint8 *data, gsize size);
/* Steps of a program that writes to its ring for marks: a place, a new tail, a size and the bytes.
 */
void opf_fuzz_mark_ring(const guint8 *data, gsize size);
/* Steps, each as a byte that says what the recorder does next, a 16-bit size and the bytes that the
 * kernel adds to a ring before that. */
void opf_fuzz_traps(const guint8 *data, gsize size);
void opf_fuzz_wakeups(const guint8 *data, gsize size);

void opf_fuzz_elf(const guint8 *data, gsize size);
/* What a loader has mapped of an ELF file. */
void opf_fuzz_loaded_elf(const guint8 *data, gsize size);
/* A 16-bit size, a .dwo file or, if the size is odd, a package; and then an ELF file. */
void opf_fuzz_split_dwarf(const guint8 *data, gsize size);
/* Registers, stack bytes and then an ELF file. */
void opf_fuzz_unwind(const guint8 *data, gsize size);
/* A perf map, a jitdump or kallsyms. */
void opf_fuzz_symbol_list(const guint8 *data, gsize size);
void opf_fuzz_name(const guint8 *data, gsize size);
/* A version, and then edits to the memory of a Python process. All of it is also a line table. */
void opf_fuzz_python(const guint8 *data, gsize size);

/* A runtime, and then edits to its memory. All of it is also a jar, and a JVM's command line. */
void opf_fuzz_runtimes(const guint8 *data, gsize size);

/* A line of /proc/PID/maps or of source, a process's command line, or a stored message. */
void opf_fuzz_lines(const guint8 *data, gsize size);

void opf_fuzz_event(const guint8 *data, gsize size);
/* A list of CPUs or of caches, a machine, a number, a time, a boot's request, or a command line. */
void opf_fuzz_typed(const guint8 *data, gsize size);
void opf_fuzz_daemonrc(const guint8 *data, gsize size);
/* The content of each other file that is read from /proc. */
void opf_fuzz_proc_files(const guint8 *data, gsize size);
/* Both a lab's description and a student's answers. */
void opf_fuzz_lab_files(const guint8 *data, gsize size);
/* A lab's guide or a page of the manual. */
void opf_fuzz_markdown(const guint8 *data, gsize size);
void opf_fuzz_cgroups(const guint8 *data, gsize size);
/* The properties that systemd gives of a unit, as a GVariant a{sv}. */
void opf_fuzz_boot_unit(const guint8 *data, gsize size);
/* Two lanes, each as a byte that places it, 64 bits to add to its head, a 16-bit size and records.
 * A byte with the next place in their sequence follows. */
void opf_fuzz_heap_lanes(const guint8 *data, gsize size);
/* A student's report. */
void opf_fuzz_hand_in(const guint8 *data, gsize size);
void opf_fuzz_broker(const guint8 *data, gsize size);
void opf_fuzz_recorder(const guint8 *data, gsize size);

/* What another machine sends: chunks as for opf_fuzz_capture(), or the messages of a run. */
void opf_fuzz_remote_capture(const guint8 *data, gsize size);
void opf_fuzz_remote_messages(const guint8 *data, gsize size);
/* What is printed at the login, on both streams. */
void opf_fuzz_greeting(const guint8 *data, gsize size);
