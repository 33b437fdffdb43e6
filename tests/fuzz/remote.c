/* The targets that play another machine: its messages, and the capture that it sends. */
#include <fcntl.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "fuzz/targets.h"
#include "recorder/remote/host/remote-run.h"
#include "recorder/remote/importer.h"

#define PIECE_BYTES 700

typedef struct {
  OpfRemoteRun *run;
  gboolean has_ended;
} Board;

static OpfRecordOptions *options_new(void)
{
  OpfRecordOptions *options = opf_record_options_new();

  options->host = g_strdup("board");
  options->output = g_strdup("/dev/null");
  options->command = g_strsplit("./program", " ", -1);
  return options;
}

static void check_import(const OpfProfile *profile)
{
  for (OpfRunId id = 0; id < profile->n_runs; id++) {
    g_assert_cmpstr(profile->runs[id].command, ==, "./program");
    g_assert_cmpstr(profile->runs[id].remote, ==, "board");
  }
  /* Only a build on this machine may name a file here. */
  for (OpfFileId id = 0; id < profile->n_files; id++)
    g_assert_true((profile->files[id].flags & OPF_FILE_REMOTE) ||
                  !strchr(profile->modules[profile->files[id].module].lines_path, ':'));
}

void opf_fuzz_remote_capture(const guint8 *data, gsize size)
{
  g_autoptr(OpfRecordOptions) options = options_new();
  g_autoptr(OpfImporter) importer = opf_importer_new(options);
  g_autoptr(GByteArray) file = opf_fuzz_frame_capture(data, size);

  for (gsize at = 0; at < file->len; at += PIECE_BYTES) {
    g_autoptr(OpfProfile) profile =
        opf_importer_take(importer, file->data + at, MIN(PIECE_BYTES, file->len - at), NULL);
    if (!profile)
      return;
    check_import(profile);
  }
}

static gboolean on_received(OpfWireKind kind, guint32 number, GVariant *body, gpointer data)
{
  return opf_remote_run_take(((Board *)data)->run, kind, body);
}

static void on_ended(OpfWireEnd end, gpointer data)
{
  ((Board *)data)->has_ended = TRUE;
}

static void on_request(OpfMessageKind kind, GVariant *body, gpointer link)
{
}

static void on_closed(gpointer unused)
{
}

void opf_fuzz_remote_messages(const guint8 *data, gsize size)
{
  static const OpfWireHandlers wire_handlers = {on_received, on_ended};
  static const OpfClientHandlers client_handlers = {on_request, on_closed};
  g_autoptr(OpfRecordOptions) options = options_new();
  g_autoptr(GVariant) request =
      g_variant_ref_sink(g_variant_new("(@a{sv}b)", opf_record_options_to_variant(options), FALSE));
  g_autoptr(GError) error = g_error_new_literal(G_IO_ERROR, G_IO_ERROR_CLOSED, "The end.");
  int ends[2], keeper[2];

  signal(SIGPIPE, SIG_IGN);
  g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  g_assert_no_errno(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, keeper));
  G_GNUC_UNUSED g_auto(OpfFd) client_end = ends[0];
  OpfClientLink *client = opf_client_link_new(ends[1], &client_handlers, NULL);
  const int fds[] = {open("/dev/null", O_RDWR), open("/dev/null", O_RDWR),
                     open("/dev/null", O_RDWR), keeper[1]};
  Board board = {opf_remote_run_new(client, 1, request, fds)};
  OpfWire *wire =
      opf_wire_new(opf_fuzz_file(data, size), open("/dev/null", O_WRONLY), &wire_handlers, &board);

  opf_remote_run_start(board.run, wire);
  while (!board.has_ended) {
    g_main_context_iteration(NULL, TRUE);
    opf_remote_run_update(board.run);
  }
  opf_remote_run_fail(board.run, error);
  opf_wire_free(wire);
  close(keeper[0]);
  while (opf_remote_run_update(board.run))
    g_main_context_iteration(NULL, FALSE);
  opf_remote_run_free(board.run);
  opf_client_link_free(client);
}
