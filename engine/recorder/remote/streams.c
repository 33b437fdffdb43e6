#include "recorder/remote/streams.h"

#include <glib-unix.h>
#include <limits.h>

#include "base/fd.h"
#include "base/limits.h"

#define BLOCK_BYTES (32 * OPF_KIB)
/* What may be on its way before the sender waits. */
#define WINDOW_BYTES (256 * OPF_KIB)
/* The most that a pipe holds. */
#define FLUSHED_BYTES OPF_MIB
#define LONGEST_QUEUE (WINDOW_BYTES + 4 * FLUSHED_BYTES)
#define BACKGROUND_POLL_MS 200

typedef struct {
  OpfRemoteStreams *owner;
  OpfFd fd;
  guint watch;
  gsize in_flight;   /* of a stream that is sent */
  GByteArray *queue; /* of one that is received; else NULL */
  gsize until_mark;
  gboolean has_ended;
} Stream;

struct OpfRemoteStreams {
  OpfWire *wire; /* or NULL */
  guint32 run;
  Stream streams[OPF_N_WIRE_STREAMS];
};

static OpfWireStream number_of(const Stream *stream)
{
  return (OpfWireStream)(stream - stream->owner->streams);
}

static void close_stream(Stream *stream)
{
  g_clear_handle_id(&stream->watch, g_source_remove);
  opf_fd_clear(&stream->fd);
}

static void send_data(const Stream *stream, const guint8 *bytes, gsize size)
{
  if (stream->owner->wire)
    opf_wire_send(stream->owner->wire, OPF_WIRE_DATA, stream->owner->run,
                  g_variant_new("(u@ay)", number_of(stream),
                                g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, size, 1)));
}

/* Returns the number of bytes. */
static gsize send_block(Stream *stream)
{
  guint8 block[BLOCK_BYTES];
  gssize size = read(stream->fd, block, sizeof block);

  if (size < 0 && (errno == EAGAIN || errno == EINTR))
    return 0;
  gsize sent = (gsize)MAX(size, 0);
  send_data(stream, block, sent);
  stream->in_flight += sent;
  if (sent == 0)
    close_stream(stream);
  else if (stream->in_flight >= WINDOW_BYTES)
    g_clear_handle_id(&stream->watch, g_source_remove);
  return sent;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data);

static void resume_sending(Stream *stream)
{
  if (stream->fd >= 0 && !stream->watch && stream->in_flight < WINDOW_BYTES)
    stream->watch = g_unix_fd_add(stream->fd, G_IO_IN | G_IO_HUP, on_readable, stream);
}

static gboolean on_pause_over(gpointer data)
{
  Stream *stream = data;

  stream->watch = 0;
  resume_sending(stream);
  return G_SOURCE_REMOVE;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
  Stream *stream = data;
  pid_t foreground = number_of(stream) == OPF_WIRE_INPUT ? tcgetpgrp(fd) : -1;

  /* What is typed while this job is in the background is meant for another. */
  if (foreground > 0 && foreground != getpgrp()) {
    stream->watch = g_timeout_add(BACKGROUND_POLL_MS, on_pause_over, stream);
    return G_SOURCE_REMOVE;
  }
  send_block(stream);
  return G_SOURCE_CONTINUE;
}

static gboolean on_writable(int fd, GIOCondition condition, gpointer data)
{
  Stream *stream = data;
  const OpfRemoteStreams *owner = stream->owner;
  /* A pipe that is writable takes so much without blocking. */
  gssize written = write(fd, stream->queue->data, MIN(stream->queue->len, PIPE_BUF));

  if (written < 0 && (errno == EAGAIN || errno == EINTR) && !(condition & G_IO_HUP))
    return G_SOURCE_CONTINUE;
  guint gone = written > 0 ? (guint)written : stream->queue->len;
  g_byte_array_remove_range(stream->queue, 0, gone);
  stream->until_mark -= MIN(stream->until_mark, gone);
  if (owner->wire)
    opf_wire_send(owner->wire, OPF_WIRE_TAKEN, owner->run,
                  g_variant_new("(uu)", number_of(stream), (guint32)MAX(written, 0)));
  if (written <= 0 || (stream->queue->len == 0 && stream->has_ended))
    close_stream(stream);
  else if (stream->queue->len == 0)
    g_clear_handle_id(&stream->watch, g_source_remove);
  return G_SOURCE_CONTINUE;
}

static gboolean take_data(Stream *stream, const guint8 *bytes, gsize size)
{
  if (!stream->queue || stream->fd < 0 || stream->has_ended)
    return TRUE;
  g_byte_array_append(stream->queue, bytes, (guint)size);
  stream->has_ended = size == 0;
  if (stream->queue->len == 0)
    close_stream(stream);
  else if (!stream->watch)
    stream->watch = g_unix_fd_add(stream->fd, G_IO_OUT | G_IO_ERR | G_IO_HUP, on_writable, stream);
  return stream->queue->len <= LONGEST_QUEUE;
}

static void take_receipt(Stream *stream, guint32 size)
{
  if (stream->queue)
    return;
  stream->in_flight -= MIN(stream->in_flight, size);
  /* The writer then gets SIGPIPE, as it would from the reader itself. */
  if (size == 0)
    close_stream(stream);
  resume_sending(stream);
}

gboolean opf_remote_streams_take(OpfRemoteStreams *streams, OpfWireKind kind, GVariant *body)
{
  g_autoptr(GVariant) content = g_variant_get_child_value(body, 1);
  guint32 number;
  gsize size;

  g_variant_get_child(body, 0, "u", &number);
  if (number >= OPF_N_WIRE_STREAMS)
    return FALSE;
  if (kind == OPF_WIRE_TAKEN) {
    take_receipt(&streams->streams[number], g_variant_get_uint32(content));
    return TRUE;
  }
  const guint8 *bytes = g_variant_get_fixed_array(content, &size, 1);
  return take_data(&streams->streams[number], bytes, size);
}

OpfRemoteStreams *opf_remote_streams_new(OpfWire *wire, guint32 run)
{
  OpfRemoteStreams *streams = g_new(OpfRemoteStreams, 1);

  *streams = (OpfRemoteStreams){wire, run};
  for (guint i = 0; i < OPF_N_WIRE_STREAMS; i++)
    streams->streams[i] = (Stream){streams, -1};
  return streams;
}

void opf_remote_streams_free(OpfRemoteStreams *streams)
{
  for (guint i = 0; i < OPF_N_WIRE_STREAMS; i++) {
    close_stream(&streams->streams[i]);
    g_clear_pointer(&streams->streams[i].queue, g_byte_array_unref);
  }
  g_free(streams);
}

void opf_remote_streams_send(OpfRemoteStreams *streams, OpfWireStream stream, int fd)
{
  streams->streams[stream].fd = fd;
  resume_sending(&streams->streams[stream]);
}

void opf_remote_streams_receive(OpfRemoteStreams *streams, OpfWireStream stream, int fd)
{
  streams->streams[stream].fd = fd;
  streams->streams[stream].queue = g_byte_array_new();
}

void opf_remote_streams_flush(OpfRemoteStreams *streams, OpfWireStream stream)
{
  Stream *sent = &streams->streams[stream];
  gsize size = 1;

  for (gsize total = 0; sent->fd >= 0 && size > 0 && total < FLUSHED_BYTES; total += size)
    size = send_block(sent);
}

int opf_remote_streams_steal(OpfRemoteStreams *streams, OpfWireStream stream)
{
  Stream *sent = &streams->streams[stream];

  if (sent->fd >= 0)
    send_data(sent, NULL, 0);
  g_clear_handle_id(&sent->watch, g_source_remove);
  return g_steal_fd(&sent->fd);
}

void opf_remote_streams_end(OpfRemoteStreams *streams, OpfWireStream stream)
{
  take_data(&streams->streams[stream], NULL, 0);
}

void opf_remote_streams_cut(OpfRemoteStreams *streams)
{
  streams->wire = NULL;
  for (guint i = 0; i < OPF_N_WIRE_STREAMS; i++) {
    Stream *stream = &streams->streams[i];
    if (stream->queue)
      opf_remote_streams_end(streams, i);
    else
      g_clear_handle_id(&stream->watch, g_source_remove);
  }
}

void opf_remote_streams_mark(OpfRemoteStreams *streams)
{
  for (guint i = 0; i < OPF_N_WIRE_STREAMS; i++)
    if (streams->streams[i].queue)
      streams->streams[i].until_mark = streams->streams[i].queue->len;
}

gboolean opf_remote_streams_passed_mark(const OpfRemoteStreams *streams)
{
  return streams->streams[OPF_WIRE_OUTPUT].until_mark == 0 &&
         streams->streams[OPF_WIRE_ERRORS].until_mark == 0;
}
