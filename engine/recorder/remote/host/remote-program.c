#include "recorder/remote/host/remote-program.h"

#include <glib-unix.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "recorder/channel.h"
#include "recorder/keeper-link.h"
#include "recorder/remote/host/job-signals.h"

#define HIGHEST_STATUS 255

struct OpfRemoteProgram {
  OpfLocalStreams *local; /* NULL after the command's end */
  OpfFd link;
  guint link_watch;
  OpfWire *wire; /* or NULL */
  guint32 run;
  OpfRemoteStreams *streams;
  struct winsize size;
  OpfRemoteNews news;
  gboolean has_news;
};

static void tell_board(const OpfRemoteProgram *program, OpfWireAddressee addressee, int number)
{
  if (program->wire)
    opf_wire_send(program->wire, OPF_WIRE_SIGNAL, program->run,
                  g_variant_new("(ui)", addressee, number));
}

/* Returns FALSE if it must be tried again. */
static gboolean tell_client(const OpfRemoteProgram *program, const OpfRemoteNews *news)
{
  return send(program->link, news, sizeof *news, MSG_NOSIGNAL | MSG_DONTWAIT) > 0 ||
         errno != EAGAIN;
}

static gboolean on_request(int fd, GIOCondition condition, gpointer data)
{
  OpfRemoteProgram *program = data;
  OpfKeeperRequest request;

  if (recv(fd, &request, sizeof request, 0) != sizeof request) {
    program->link_watch = 0;
    opf_fd_clear(&program->link);
    return G_SOURCE_REMOVE;
  }
  if (request.kind == OPF_KEEPER_END || request.kind == OPF_KEEPER_SIGNAL_COMMAND)
    tell_board(program, request.kind == OPF_KEEPER_END ? OPF_WIRE_TO_END : OPF_WIRE_TO_COMMAND,
               request.signal_number);
  else if (request.kind == OPF_KEEPER_CHECK_SIGNAL &&
           !opf_job_signals_have_heard(request.signal_number, request.sender))
    tell_client(program, &(OpfRemoteNews){.missed_signal = request.signal_number});
  return G_SOURCE_CONTINUE;
}

OpfRemoteProgram *opf_remote_program_new(const int *fds, gboolean own_terminal)
{
  OpfRemoteProgram *program = g_new(OpfRemoteProgram, 1);

  *program = (OpfRemoteProgram){opf_local_streams_new(fds, own_terminal), fds[OPF_N_STREAMS]};
  program->news.status = -1;
  program->link_watch = g_unix_fd_add(program->link, G_IO_IN | G_IO_HUP, on_request, program);
  return program;
}

void opf_remote_program_free(OpfRemoteProgram *program)
{
  g_clear_pointer(&program->local, opf_local_streams_free);
  g_clear_handle_id(&program->link_watch, g_source_remove);
  opf_fd_clear(&program->link);
  g_free(program);
}

OpfWireStreams opf_remote_program_start(OpfRemoteProgram *program, OpfWire *wire, guint32 run,
                                        OpfRemoteStreams *streams, struct winsize *size)
{
  program->wire = wire;
  program->run = run;
  program->streams = streams;
  opf_local_streams_connect(program->local, streams);
  *size = program->size = opf_local_streams_size(program->local);
  return opf_local_streams_kinds(program->local);
}

gboolean opf_remote_program_take(OpfRemoteProgram *program, GVariant *body)
{
  OpfRemoteNews news = {0};
  const char *name;

  g_variant_get(body, "(ubiii&s)", &news.state, &news.has_command, &news.pid, &news.status,
                &news.end_signal, &name);
  if (news.state > OPF_PROGRAM_GONE || news.pid < 0 || news.status < -1 ||
      news.status > HIGHEST_STATUS || news.end_signal < 0 ||
      (news.end_signal && !sigabbrev_np(news.end_signal)))
    return FALSE;
  g_strlcpy(news.name, name, sizeof news.name);
  if (!news.has_command && (program->news.has_command || news.state != program->news.state))
    opf_remote_streams_mark(program->streams);
  program->news = news;
  program->has_news = TRUE;
  return TRUE;
}

void opf_remote_program_cut(OpfRemoteProgram *program)
{
  if (program->streams)
    opf_remote_streams_mark(program->streams);
  program->wire = NULL;
  program->news.state = OPF_PROGRAM_GONE;
  program->news.has_command = FALSE;
  program->has_news = TRUE;
}

static void follow_terminal(OpfRemoteProgram *program)
{
  struct winsize size = opf_local_streams_size(program->local);

  opf_local_streams_pass_input(program->local, program->streams);
  if (size.ws_row != program->size.ws_row || size.ws_col != program->size.ws_col)
    opf_wire_send(program->wire, OPF_WIRE_RESIZE, program->run,
                  g_variant_new("(qq)", size.ws_row, size.ws_col));
  program->size = size;
}

static void give_back_terminal(OpfRemoteProgram *program)
{
  G_GNUC_UNUSED g_auto(OpfFd) input =
      program->streams ? opf_remote_streams_steal(program->streams, OPF_WIRE_INPUT) : -1;

  g_clear_pointer(&program->local, opf_local_streams_free);
}

gboolean opf_remote_program_update(OpfRemoteProgram *program)
{
  const OpfRemoteNews *news = &program->news;

  /* Until the command runs, the terminal may be needed for a password. */
  if (news->has_command && program->local) {
    follow_terminal(program);
  } else if (!news->has_command && news->state != OPF_PROGRAM_UNBORN) {
    if (program->streams && !opf_remote_streams_passed_mark(program->streams))
      return FALSE;
    give_back_terminal(program);
  }
  if (program->has_news)
    program->has_news = !tell_client(program, news);
  return !program->has_news;
}

gboolean opf_remote_program_is_followed(const OpfRemoteProgram *program)
{
  return program->link >= 0;
}

GPid opf_remote_program_get_pid(const OpfRemoteProgram *program)
{
  return program->news.has_command ? program->news.pid : 0;
}

void opf_remote_program_signal_job(OpfRemoteProgram *program, int number)
{
  if (program->news.has_command || program->news.state == OPF_PROGRAM_ENDING)
    tell_board(program, OPF_WIRE_TO_JOB, number);
}
