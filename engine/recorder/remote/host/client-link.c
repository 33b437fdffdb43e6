#include "recorder/remote/host/client-link.h"

#include <glib-unix.h>

#include "base/text.h"

/* Of a question, so that its dialog fits on a screen. */
#define MOST_LINES 20
#define LONGEST_LINE 400

struct OpfClientLink {
  OpfChannel *channel;
  int socket;
  const OpfClientHandlers *handlers;
  gpointer data;
  guint input_watch, output_watch;
};

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
  OpfClientLink *link = data;
  gboolean is_open = opf_channel_fill(link->channel);
  OpfMessageKind kind;

  for (GVariant *body; (body = opf_channel_next(link->channel, &kind)); g_variant_unref(body))
    link->handlers->received(kind, body, link->data);
  if (!is_open) {
    link->input_watch = 0;
    link->handlers->closed(link->data);
  }
  return is_open;
}

static gboolean on_writable(int fd, GIOCondition condition, gpointer data)
{
  OpfClientLink *link = data;

  if (!opf_channel_flush(link->channel, FALSE))
    return G_SOURCE_CONTINUE;
  link->output_watch = 0;
  return G_SOURCE_REMOVE;
}

OpfClientLink *opf_client_link_new(int socket, const OpfClientHandlers *handlers, gpointer data)
{
  OpfClientLink *link = g_new(OpfClientLink, 1);

  *link = (OpfClientLink){opf_channel_new(socket), socket, handlers, data};
  link->input_watch = g_unix_fd_add(socket, G_IO_IN | G_IO_HUP, on_readable, link);
  return link;
}

void opf_client_link_free(OpfClientLink *link)
{
  g_clear_handle_id(&link->input_watch, g_source_remove);
  g_clear_handle_id(&link->output_watch, g_source_remove);
  opf_channel_free(link->channel);
  g_free(link);
}

void opf_client_link_send(OpfClientLink *link, OpfMessageKind kind, GVariant *body)
{
  g_autoptr(GVariant) owned = g_variant_ref_sink(body);

  if (link->output_watch && (kind == OPF_MESSAGE_STATUS || kind == OPF_MESSAGE_LOG))
    return;
  opf_channel_send(link->channel, kind, owned, NULL);
  if (!link->output_watch && !opf_channel_flush(link->channel, FALSE))
    link->output_watch = g_unix_fd_add(link->socket, G_IO_OUT, on_writable, link);
}

static char *harmless_line(const char *line)
{
  g_autofree char *start = g_strndup(line, MIN(strlen(line), LONGEST_LINE));
  return opf_text_plain(g_strchomp(start));
}

void opf_client_link_announce(OpfClientLink *link, const char *doing)
{
  g_autofree char *plain = harmless_line(doing);
  opf_client_link_send(link, OPF_MESSAGE_CONNECTING, g_variant_new("(s)", plain));
}

void opf_client_link_log(OpfClientLink *link, const char *line)
{
  g_autofree char *plain = harmless_line(line);
  opf_client_link_send(link, OPF_MESSAGE_LOG, g_variant_new("(s)", plain));
}

void opf_client_link_ask(OpfClientLink *link, OpfQuestion question, const char *text)
{
  g_auto(GStrv) lines = g_strsplit(text, "\n", MOST_LINES);

  for (char **line = lines; *line; line++) {
    g_autofree char *given = *line;
    *line = harmless_line(given);
  }
  g_autofree char *plain = g_strjoinv("\n", lines);
  opf_client_link_send(link, OPF_MESSAGE_QUESTION, g_variant_new("(us)", question, plain));
}

void opf_client_link_take_fds(OpfClientLink *link, int *fds)
{
  opf_channel_take_fds(link->channel, fds);
}
