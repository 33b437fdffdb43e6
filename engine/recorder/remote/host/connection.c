#include "config.h"

#include "recorder/remote/host/connection.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <stdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "recorder/remote/host/askpass.h"
#include "recorder/remote/host/board-file.h"
#include "recorder/remote/wire.h"

#define NEEDS "opflame needs "
#define LONGEST_LINE 300
#define LAST_LINES 3
#define ENDING_MS 1000

/* All that the board's shell ever sees: a command and its folder travel as data. Any login shell
 * passes it on unchanged, and BusyBox has all that it uses. It runs the first recorder of this
 * version. Without one it names the architecture, and takes a size and a file. Where the home
 * cannot be written, the file goes to a folder in /tmp that must be the user's own. */
static const char script[] =
    "sh -c '"
    "run() { \"$1\" --speaks " OPF_WIRE_VERSION " </dev/null >/dev/null 2>&1 && "
    "exec \"$1\" --serve; }; "
    "mine() { test -O \"$1\" && test -z \"$(readlink \"$1\")\"; }; "
    "d=$HOME/.cache/opflame; t=/tmp/opflame-$(id -u); "
    "run opflame-board; "
    "run /usr/libexec/opflame/opflame-recorder; run /usr/local/libexec/opflame/opflame-recorder; "
    "run \"$d/opflame-board\"; mine \"$t\" && run \"$t/opflame-board\"; "
    "echo; echo \"" NEEDS "$(uname -m)\"; read size || exit; "
    "{ mkdir -p \"$d\" && touch \"$d/.$$\"; } 2>/dev/null || "
    "{ d=$t; mkdir -m 700 \"$d\" 2>/dev/null; mine \"$d\" || "
    "{ echo \"Neither $HOME nor $d can be written.\" >&2; exit 1; }; }; "
    "head -c \"$size\" >\"$d/.$$\" && test $(wc -c <\"$d/.$$\") = \"$size\" && "
    "chmod 700 \"$d/.$$\" && mv -f \"$d/.$$\" \"$d/opflame-board\" && "
    "exec \"$d/opflame-board\" --serve; rm -f \"$d/.$$\"'";

struct OpfConnection {
  char *destination;
  gboolean may_copy;
  OpfClientLink *client;
  const OpfConnectionHandlers *handlers;
  gpointer data;
  GSubprocess *ssh;
  OpfAskpass *askpass; /* until the login is done */
  OpfFd to_board, from_board, complaints;
  guint input_watch, output_watch, complaint_watch;
  GString *line, *complaint;
  GQueue last_lines;
  GBytes *file; /* what is left to copy, or NULL */
  gboolean has_offered;
};

static gboolean fail(OpfConnection *self, GError *taken)
{
  g_autoptr(GError) error = taken;

  g_clear_handle_id(&self->input_watch, g_source_remove);
  g_clear_handle_id(&self->output_watch, g_source_remove);
  self->handlers->failed(error, self->data);
  return G_SOURCE_REMOVE;
}

static void end_complaint(OpfConnection *self)
{
  char *line = opf_text_plain(g_strstrip(self->complaint->str));

  g_string_truncate(self->complaint, 0);
  if (!*line) {
    g_free(line);
    return;
  }
  opf_client_link_log(self->client, line);
  g_queue_push_tail(&self->last_lines, line);
  if (self->last_lines.length > LAST_LINES)
    g_free(g_queue_pop_head(&self->last_lines));
}

/* Returns FALSE at their end. */
static gboolean read_complaints(OpfConnection *self)
{
  char block[4096];
  gssize size = read(self->complaints, block, sizeof block);

  for (gssize i = 0; i < size; i++) {
    if (block[i] == '\n')
      end_complaint(self);
    else if (self->complaint->len < LONGEST_LINE)
      g_string_append_c(self->complaint, block[i]);
  }
  if (size > 0)
    return TRUE;
  end_complaint(self);
  g_clear_handle_id(&self->complaint_watch, g_source_remove);
  return FALSE;
}

static gboolean on_complaint(int fd, GIOCondition condition, gpointer data)
{
  return read_complaints(data);
}

/* A shared connection's master may hold them open after this ssh has ended. */
static void await_end_of_complaints(OpfConnection *self)
{
  gint64 deadline = g_get_monotonic_time() + ENDING_MS * G_TIME_SPAN_MILLISECOND;

  for (gint64 left; self->complaint_watch && (left = deadline - g_get_monotonic_time()) > 0;)
    if (poll(&(struct pollfd){self->complaints, POLLIN}, 1, (int)(left / 1000) + 1) > 0)
      read_complaints(self);
}

char *opf_connection_last_words(OpfConnection *connection)
{
  GString *words = g_string_new(NULL);

  await_end_of_complaints(connection);
  for (const GList *item = connection->last_lines.head; item; item = item->next)
    g_string_append_printf(words, item->prev ? " %s" : "%s", (const char *)item->data);
  return g_string_free(words, FALSE);
}

static gboolean on_writable(int fd, GIOCondition condition, gpointer data)
{
  OpfConnection *self = data;
  g_autoptr(GBytes) file = g_steal_pointer(&self->file);
  gsize size;
  const char *bytes = g_bytes_get_data(file, &size);
  gssize written = write(fd, bytes, size);
  gsize done = (gsize)MAX(written, 0);

  /* A failure shows as the end of the board's output. */
  if (done == size || (written < 0 && errno != EAGAIN)) {
    self->output_watch = 0;
    return G_SOURCE_REMOVE;
  }
  self->file = g_bytes_new_from_bytes(file, done, size - done);
  return G_SOURCE_CONTINUE;
}

static void copy_file(OpfConnection *self)
{
  g_autofree char *doing = g_strdup_printf(_("Copying the recorder to %s…"), self->destination);

  opf_client_link_announce(self->client, doing);
  dprintf(self->to_board, "%zu\n", g_bytes_get_size(self->file));
  g_unix_set_fd_nonblocking(self->to_board, TRUE, NULL);
  self->output_watch = g_unix_fd_add(self->to_board, G_IO_OUT | G_IO_ERR, on_writable, self);
}

static gboolean offer_file(OpfConnection *self, const char *machine)
{
  g_autoptr(GError) cause = NULL;

  self->has_offered = TRUE;
  g_clear_pointer(&self->askpass, opf_askpass_free);
  if (!(self->file = opf_board_file_find(machine, &cause)))
    return fail(self, g_error_new(OPF_ERROR, OPF_ERROR_NOT_FOUND,
                                  _("%s has no recorder of Opflame %s. %s"), self->destination,
                                  OPF_VERSION, cause->message));
  if (self->may_copy) {
    copy_file(self);
    return G_SOURCE_CONTINUE;
  }
  g_autofree char *size = g_format_size(g_bytes_get_size(self->file));
  g_autofree char *question = g_strdup_printf(
      _("%s has no recorder of Opflame %s. It needs one file of %s, which goes to ~/.cache/opflame "
        "there, or to /tmp if that cannot be written."),
      self->destination, OPF_VERSION, size);
  opf_client_link_ask(self->client, OPF_QUESTION_COPY, question);
  return G_SOURCE_CONTINUE;
}

static gboolean hand_over(OpfConnection *self)
{
  self->input_watch = 0;
  g_clear_handle_id(&self->output_watch, g_source_remove);
  g_clear_pointer(&self->askpass, opf_askpass_free);
  g_clear_pointer(&self->file, g_bytes_unref);
  g_queue_clear_full(&self->last_lines, g_free);
  self->handlers->ready(g_steal_fd(&self->from_board), g_steal_fd(&self->to_board), self->data);
  return G_SOURCE_REMOVE;
}

static gboolean fail_to_connect(OpfConnection *self)
{
  g_autofree char *words = opf_connection_last_words(self);

  return fail(self,
              g_error_new(OPF_ERROR, OPF_ERROR_FAILED,
                          self->has_offered ? _("Cannot start the recorder on %s: %s")
                                            : _("Cannot connect to %s: %s"),
                          self->destination, *words ? words : _("The connection was closed.")));
}

/* One byte at a time, as what follows the greeting is not ours to read. */
static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
  OpfConnection *self = data;
  char byte;

  if (read(fd, &byte, 1) != 1)
    return fail_to_connect(self);
  if (byte != '\n') {
    if (self->line->len < LONGEST_LINE)
      g_string_append_c(self->line, byte);
    return G_SOURCE_CONTINUE;
  }
  g_autofree char *line = g_strdup(self->line->str);
  g_string_truncate(self->line, 0);
  if (g_str_equal(line, OPF_WIRE_GREETING))
    return hand_over(self);
  if (g_str_has_prefix(line, NEEDS) && !self->has_offered)
    return offer_file(self, line + strlen(NEEDS));
  return G_SOURCE_CONTINUE;
}

void opf_connection_answer(OpfConnection *connection, const char *text)
{
  if (connection->askpass)
    opf_askpass_answer(connection->askpass, text);
  else if (connection->file && !connection->output_watch)
    copy_file(connection);
}

/* The terminal's keys and the job's signals are meant for the command, and must not end ssh. */
static void leave_job(gpointer unused)
{
  sigset_t none;

  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setsid();
}

static gboolean add_pipe(GSubprocessLauncher *launcher, int stream, OpfFd *ours, GError **error)
{
  int ends[2];

  if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
    return FALSE;
  *ours = ends[stream == STDIN_FILENO];
  if (stream == STDIN_FILENO)
    g_subprocess_launcher_take_stdin_fd(launcher, ends[0]);
  else if (stream == STDOUT_FILENO)
    g_subprocess_launcher_take_stdout_fd(launcher, ends[1]);
  else
    g_subprocess_launcher_take_stderr_fd(launcher, ends[1]);
  return TRUE;
}

static gboolean spawn(OpfConnection *self, GError **error)
{
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
  g_autofree char *ssh = g_find_program_in_path("ssh");

  if (!ssh)
    return opf_fail(
        error, OPF_ERROR_NOT_FOUND,
        _("Recording on another machine needs ssh. Install the package openssh-client"));
  g_subprocess_launcher_set_child_setup(launcher, leave_job, NULL, NULL);
  /* It may use a shared connection, but must not be one: the user's other sessions would end with
   * it. Until the recorder answers, only ssh can notice that the board has gone silent. */
  const char *const command[] = {ssh,
                                 "-T",
                                 "-oRemoteCommand=none",
                                 "-oControlMaster=no",
                                 "-oServerAliveInterval=10",
                                 "--",
                                 self->destination,
                                 script,
                                 NULL};
  return (self->askpass = opf_askpass_new(launcher, self->client, error)) &&
         add_pipe(launcher, STDIN_FILENO, &self->to_board, error) &&
         add_pipe(launcher, STDOUT_FILENO, &self->from_board, error) &&
         add_pipe(launcher, STDERR_FILENO, &self->complaints, error) &&
         (self->ssh = g_subprocess_launcher_spawnv(launcher, command, error));
}

OpfConnection *opf_connection_new(const OpfRecordOptions *options, OpfClientLink *client,
                                  const OpfConnectionHandlers *handlers, gpointer data,
                                  GError **error)
{
  OpfConnection *self = g_new(OpfConnection, 1);
  g_autofree char *doing = g_strdup_printf(_("Connecting to %s…"), options->host);

  *self = (OpfConnection){g_strdup(options->host), options->copy_recorder, client, handlers, data};
  self->to_board = self->from_board = self->complaints = -1;
  self->line = g_string_new(NULL);
  self->complaint = g_string_new(NULL);
  if (!spawn(self, error)) {
    opf_connection_close(self, FALSE);
    return NULL;
  }
  self->input_watch = g_unix_fd_add(self->from_board, G_IO_IN | G_IO_HUP, on_readable, self);
  self->complaint_watch = g_unix_fd_add(self->complaints, G_IO_IN | G_IO_HUP, on_complaint, self);
  opf_client_link_announce(client, doing);
  return self;
}

void opf_connection_close(OpfConnection *connection, gboolean is_orderly)
{
  g_clear_handle_id(&connection->input_watch, g_source_remove);
  g_clear_handle_id(&connection->output_watch, g_source_remove);
  opf_fd_clear(&connection->to_board);
  if (is_orderly)
    await_end_of_complaints(connection);
  /* At a question, ssh would take the loss of its asker for an empty password, and try that. */
  if (connection->ssh) {
    g_subprocess_force_exit(connection->ssh);
    g_subprocess_wait(connection->ssh, NULL, NULL);
    g_object_unref(connection->ssh);
  }
  g_clear_pointer(&connection->askpass, opf_askpass_free);
  g_clear_handle_id(&connection->complaint_watch, g_source_remove);
  opf_fd_clear(&connection->from_board);
  opf_fd_clear(&connection->complaints);
  g_string_free(connection->line, TRUE);
  g_string_free(connection->complaint, TRUE);
  g_queue_clear_full(&connection->last_lines, g_free);
  g_clear_pointer(&connection->file, g_bytes_unref);
  g_free(connection->destination);
  g_free(connection);
}
