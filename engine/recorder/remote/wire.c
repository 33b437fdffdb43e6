#include "recorder/remote/wire.h"

#include <glib-unix.h>

#include "base/fd.h"
#include "base/limits.h"
#include "recorder/channel.h"

#define TICK_SECONDS 3
/* Streams wait for their receiver, so only a peer that has stopped reading lets so much pile up. */
#define LONGEST_QUEUE (2 * OPF_MAX_MESSAGE_BYTES)

typedef struct {
  guint32 kind, run, size;
} Header;

struct OpfWire {
  OpfFd input, output;
  const OpfWireHandlers *handlers;
  gpointer data;
  GByteArray *incoming, *outgoing;
  guint input_watch, output_watch, timer;
  guint silent_seconds;
};

static const char *const body_types[OPF_N_WIRE_KINDS] = {
    [OPF_WIRE_START] = "(a{sv}uqq)", [OPF_WIRE_STOP] = "(i)",
    [OPF_WIRE_DISCARD] = "()",       [OPF_WIRE_PAUSE] = "(b)",
    [OPF_WIRE_SIGNAL] = "(ui)",      [OPF_WIRE_RESIZE] = "(qq)",
    [OPF_WIRE_ANSWER] = "(s)",       [OPF_WIRE_RELEASE] = "()",
    [OPF_WIRE_ALIVE] = "()",         [OPF_WIRE_DATA] = "(uay)",
    [OPF_WIRE_TAKEN] = "(uu)",       [OPF_WIRE_STATUS] = OPF_STATUS_TYPE,
    [OPF_WIRE_LOG] = "(s)",          [OPF_WIRE_QUESTION] = "(s)",
    [OPF_WIRE_PROGRAM] = "(ubiiis)", [OPF_WIRE_FINISHED] = ("(uu" OPF_STATUS_TYPE "is)"),
};

/* A peer that is gone is noticed by reading. */
static void write_some(OpfWire *wire)
{
  gssize written = write(wire->output, wire->outgoing->data, wire->outgoing->len);

  if (written >= 0)
    g_byte_array_remove_range(wire->outgoing, 0, (guint)written);
  else if (errno != EAGAIN && errno != EINTR)
    g_byte_array_set_size(wire->outgoing, 0);
}

static gboolean on_writable(int fd, GIOCondition condition, gpointer data)
{
  OpfWire *wire = data;

  write_some(wire);
  if (wire->outgoing->len > 0)
    return G_SOURCE_CONTINUE;
  wire->output_watch = 0;
  return G_SOURCE_REMOVE;
}

void opf_wire_send(OpfWire *wire, OpfWireKind kind, guint32 run, GVariant *body)
{
  g_autoptr(GVariant) owned = g_variant_ref_sink(body ?: g_variant_new("()"));
  const Header header = {kind, run, (guint32)g_variant_get_size(owned)};

  g_return_if_fail(g_variant_is_of_type(owned, G_VARIANT_TYPE(body_types[kind])));
  g_byte_array_append(wire->outgoing, (const guint8 *)&header, sizeof header);
  g_byte_array_append(wire->outgoing, g_variant_get_data(owned), header.size);
  if (wire->output_watch)
    return;
  write_some(wire);
  if (wire->outgoing->len > 0)
    wire->output_watch = g_unix_fd_add(wire->output, G_IO_OUT, on_writable, wire);
}

static gboolean end(OpfWire *wire, OpfWireEnd how)
{
  g_clear_handle_id(&wire->input_watch, g_source_remove);
  g_clear_handle_id(&wire->timer, g_source_remove);
  wire->handlers->ended(how, wire->data);
  return G_SOURCE_REMOVE;
}

static gboolean is_sensible(const Header *header)
{
  return header->kind < OPF_N_WIRE_KINDS &&
         header->size <= (header->kind == OPF_WIRE_START ? OPF_MAX_MESSAGE_BYTES
                                                         : OPF_MAX_REMOTE_MESSAGE_BYTES);
}

static gboolean deliver(OpfWire *wire, const Header *header, const guint8 *start)
{
  g_autoptr(GBytes) bytes = g_bytes_new(start, header->size);
  g_autoptr(GVariant) body = g_variant_ref_sink(
      g_variant_new_from_bytes(G_VARIANT_TYPE(body_types[header->kind]), bytes, FALSE));

  return header->kind == OPF_WIRE_ALIVE ||
         wire->handlers->received(header->kind, header->run, body, wire->data);
}

static gboolean deliver_all(OpfWire *wire)
{
  const GByteArray *incoming = wire->incoming;
  gsize done = 0;
  Header header;

  while (incoming->len - done >= sizeof header) {
    memcpy(&header, incoming->data + done, sizeof header);
    if (!is_sensible(&header))
      return FALSE;
    if (incoming->len - done - sizeof header < header.size)
      break;
    if (!deliver(wire, &header, incoming->data + done + sizeof header))
      return FALSE;
    done += sizeof header + header.size;
  }
  g_byte_array_remove_range(wire->incoming, 0, (guint)done);
  return wire->outgoing->len <= LONGEST_QUEUE;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
  OpfWire *wire = data;
  guint8 block[64 * OPF_KIB];
  gssize size = read(fd, block, sizeof block);

  if (size < 0 && (errno == EAGAIN || errno == EINTR))
    return G_SOURCE_CONTINUE;
  if (size <= 0)
    return end(wire, OPF_WIRE_CLOSED);
  wire->silent_seconds = 0;
  g_byte_array_append(wire->incoming, block, (guint)size);
  return deliver_all(wire) ? G_SOURCE_CONTINUE : end(wire, OPF_WIRE_GARBLED);
}

/* When a cable is pulled, TCP takes a quarter of an hour to give up, or never does. */
static gboolean on_tick(gpointer data)
{
  OpfWire *wire = data;

  wire->silent_seconds += TICK_SECONDS;
  if (wire->silent_seconds > OPF_MAX_REMOTE_SILENCE_SECONDS)
    return end(wire, OPF_WIRE_SILENT);
  opf_wire_send(wire, OPF_WIRE_ALIVE, 0, NULL);
  return G_SOURCE_CONTINUE;
}

OpfWire *opf_wire_new(int input, int output, const OpfWireHandlers *handlers, gpointer data)
{
  OpfWire *wire = g_new(OpfWire, 1);

  *wire = (OpfWire){input, output, handlers, data, g_byte_array_new(), g_byte_array_new()};
  g_unix_set_fd_nonblocking(input, TRUE, NULL);
  g_unix_set_fd_nonblocking(output, TRUE, NULL);
  wire->input_watch = g_unix_fd_add(input, G_IO_IN | G_IO_HUP, on_readable, wire);
  wire->timer = g_timeout_add_seconds(TICK_SECONDS, on_tick, wire);
  return wire;
}

void opf_wire_free(OpfWire *wire)
{
  g_clear_handle_id(&wire->input_watch, g_source_remove);
  g_clear_handle_id(&wire->output_watch, g_source_remove);
  g_clear_handle_id(&wire->timer, g_source_remove);
  opf_fd_clear(&wire->input);
  opf_fd_clear(&wire->output);
  g_byte_array_unref(wire->incoming);
  g_byte_array_unref(wire->outgoing);
  g_free(wire);
}
