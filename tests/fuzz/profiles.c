/* Targets that open a profile, and hand it to the subcommands if it opens. */
#include <ftw.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/fd.h"
#include "capture/chunk.h"
#include "capture/reader.h"
#include "cli/command.h"
#include "formats/formats.h"
#include "fuzz/targets.h"

#define PROGRAM "program"
#define SAMPLE_FOLDER "oprofile_data"
#define MAX_SAMPLE_FILES 8

static const struct {
  int (*run)(int argc, char **argv);
  const char *options;
} commands[] = {
    {opf_cli_info, "--format text"},
    {opf_cli_info, "--format json"},
    {opf_cli_report, "--by function --callers"},
    {opf_cli_report, "--by line --format csv --own-code"},
    {opf_cli_report, "--by module --all-events --format json"},
    {opf_cli_report, "--by thread --time 0-0.5"},
    {opf_cli_report, "--by process --event wall-clock"},
    {opf_cli_report, "--by cpu --format json"},
    {opf_cli_report, "--by unit"},
    {opf_cli_report, "--split cpu --collapse-recursion --no-kernel"},
    {opf_cli_report, "--split run --no-inline --focus main"},
    {opf_cli_report, "--by cause --format json"},
    {opf_cli_report, "--by account"},
    {opf_cli_report, "--inside-stalls"},
    {opf_cli_stalls, "--format text --longer-than 16ms"},
    {opf_cli_stalls, "--format json"},
    {opf_cli_latency, "--format text"},
    {opf_cli_latency, "--format json"},
    {opf_cli_marks, "--format text"},
    {opf_cli_marks, "--format json --time 0.001-0.5"},
    {opf_cli_report, "--inside frame --event wall-clock"},
    {opf_cli_annotate, "--source --assembly"},
    {opf_cli_annotate, "--assembly --format json"},
    {opf_cli_diff, "--format text"},
    {opf_cli_diff, "--format svg"},
    {opf_cli_export, "--format opflame --no-source --cpu 0"},
    {opf_cli_export, "--format opflame"},
    {opf_cli_export, "--format folded --split thread"},
    {opf_cli_export, "--format svg --inverted"},
    {opf_cli_export, "--format pprof"},
    {opf_cli_export, "--format time-chart"},
    {opf_cli_export, "--format speedscope"},
    {opf_cli_export, "--format firefox"},
    {opf_cli_export, "--format callgrind"},
    {opf_cli_export, "--format gmon"},
    {opf_cli_export, "--format html"},
    {opf_cli_diff, "--format html"},
};

static void run_command(gsize index, const char *path)
{
  g_autofree char *line =
      g_strdup_printf("command --sysroot . --executable " PROGRAM " %s %s%s%s",
                      commands[index].options, path, commands[index].run == opf_cli_diff ? " " : "",
                      commands[index].run == opf_cli_diff ? path : "");
  g_auto(GStrv) argv = g_strsplit(line, " ", -1);

  g_assert_cmpint(commands[index].run((int)g_strv_length(argv), argv), <=, OPF_EXIT_USAGE);
}

static void examine(const char *path, const guint8 *data, gsize size)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfProfile) profile =
      opf_open(path, &(OpfReadOptions){.sysroot = ".", .executable = PROGRAM}, NULL, &error);
  gsize n_commands = G_N_ELEMENTS(commands);

  g_assert_true((profile == NULL) != (error == NULL));
  if (!profile)
    return;
  for (gsize i = 0; i < n_commands; i++)
    if (opf_fuzz_is_thorough || (crc32_z(0, data, size) + i) % n_commands < 2)
      run_command(i, path);
}

/* The quick ways to read a capture, for lists and for a first view. */
static void read_in_part(const char *path, const guint8 *data, gsize size)
{
  g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
  g_autoptr(GError) summary_error = NULL;
  g_autoptr(GError) start_error = NULL;
  g_autoptr(OpfProfile) summary = opf_capture_read_summary(path, &summary_error);
  g_autoptr(OpfProfile) start = opf_capture_read_start(bytes, NULL, &start_error);

  g_assert_true((summary == NULL) != (summary_error == NULL));
  g_assert_true((start == NULL) != (start_error == NULL));
}

void opf_fuzz_profile(const guint8 *data, gsize size)
{
  g_auto(OpfFd) fd = opf_fuzz_file(data, size);
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

  examine(path, data, size);
}

void opf_fuzz_capture_framing(const guint8 *data, gsize size)
{
  g_auto(OpfFd) fd = opf_fuzz_file(data, size);
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

  read_in_part(path, data, size);
  examine(path, data, size);
}

static OpfCursor take_part(OpfCursor *input)
{
  gsize size = opf_cursor_u16(input);
  return opf_cursor_slice(input, MIN(size, opf_cursor_left(input)));
}

GByteArray *opf_fuzz_frame_capture(const guint8 *data, gsize size)
{
  GByteArray *file = g_byte_array_new();
  guint8 header[MAX(OPF_CAPTURE_HEADER_SIZE, OPF_CHUNK_HEADER_SIZE)];
  OpfCursor input = opf_cursor(data, size);

  opf_capture_header_encode(header);
  g_byte_array_append(file, header, OPF_CAPTURE_HEADER_SIZE);
  while (opf_cursor_left(&input) > 0) {
    OpfChunk chunk = {.type = opf_cursor_u16(&input)};
    OpfCursor content = take_part(&input);
    chunk.unpacked_size = (guint32)opf_cursor_left(&content);
    gsize room = ZSTD_compressBound(chunk.unpacked_size);
    g_autofree guint8 *packed = g_malloc(room);
    chunk.packed = packed;
    chunk.packed_size = (guint32)ZSTD_compress(packed, room, content.at, chunk.unpacked_size, -1);
    opf_chunk_encode_header(&chunk, header);
    g_byte_array_append(file, header, OPF_CHUNK_HEADER_SIZE);
    g_byte_array_append(file, packed, chunk.packed_size);
  }
  return file;
}

void opf_fuzz_capture(const guint8 *data, gsize size)
{
  g_autoptr(GByteArray) file = opf_fuzz_frame_capture(data, size);
  opf_fuzz_capture_framing(file->data, file->len);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return remove(path);
}

void opf_fuzz_oprofile(const guint8 *data, gsize size)
{
  OpfCursor input = opf_cursor(data, size);

  nftw(SAMPLE_FOLDER, remove_entry, MAX_SAMPLE_FILES, FTW_DEPTH | FTW_PHYS);
  for (guint i = 0; i < MAX_SAMPLE_FILES && opf_cursor_left(&input) > 0; i++) {
    g_autofree char *path = g_strconcat(SAMPLE_FOLDER "/", opf_cursor_string(&input), NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    OpfCursor content = take_part(&input);
    /* Nothing may be written outside the folder. */
    if (!strstr(path, "..") && g_mkdir_with_parents(folder, 0700) == 0)
      g_file_set_contents_full(path, (const char *)content.at, (gssize)opf_cursor_left(&content),
                               G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  }
  examine(SAMPLE_FOLDER, data, size);
}
