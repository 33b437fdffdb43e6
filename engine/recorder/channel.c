#include "config.h"

#include "recorder/channel.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/limits.h"

#define FDS_SIZE (OPF_N_DESCRIPTORS * sizeof(int))

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(FDS_SIZE)];
} Ancillary;

struct OpfChannel {
  OpfFd fd;
  GByteArray *incoming, *outgoing;
  OpfFd fds[OPF_N_DESCRIPTORS];
};

gboolean opf_channel_find_socket(int argc, char **argv, int *socket)
{
  struct stat status;
  gint64 number;

  if (argc == 2 && g_ascii_string_to_signed(argv[1], 10, 0, G_MAXINT, &number, NULL)) {
    *socket = (int)number;
    if (fstat(*socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
        fcntl(*socket, F_SETFD, FD_CLOEXEC) == 0)
      return TRUE;
  }
  fprintf(stderr, "%s\n", _("This program is a part of Opflame. Run opflame or opflame-cli."));
  return FALSE;
}

OpfChannel *opf_channel_new(int fd)
{
  OpfChannel *channel = g_new(OpfChannel, 1);
  *channel = (OpfChannel){fd, g_byte_array_new(), g_byte_array_new(), {-1, -1, -1, -1}};
  return channel;
}

static void drop_fds(OpfChannel *channel)
{
  for (guint i = 0; i < OPF_N_DESCRIPTORS; i++)
    opf_fd_clear(&channel->fds[i]);
}

void opf_channel_free(OpfChannel *channel)
{
  drop_fds(channel);
  opf_fd_clear(&channel->fd);
  g_byte_array_unref(channel->incoming);
  g_byte_array_unref(channel->outgoing);
  g_free(channel);
}

static void send_some(OpfChannel *channel, const int *fds)
{
  struct iovec bytes = {channel->outgoing->data, channel->outgoing->len};
  struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1};
  Ancillary ancillary;

  if (fds) {
    memset(&ancillary, 0, sizeof ancillary);
    ancillary.header.cmsg_len = CMSG_LEN(FDS_SIZE);
    ancillary.header.cmsg_level = SOL_SOCKET;
    ancillary.header.cmsg_type = SCM_RIGHTS;
    message.msg_control = &ancillary;
    message.msg_controllen = sizeof ancillary;
    memcpy(ancillary.room + CMSG_LEN(0), fds, FDS_SIZE);
  }
  gssize sent = sendmsg(channel->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) {
    g_byte_array_remove_range(channel->outgoing, 0, (guint)sent);
  } else if (errno != EAGAIN && errno != EINTR) {
    /* Both sides learn of it by reading. */
    shutdown(channel->fd, SHUT_WR);
    g_byte_array_set_size(channel->outgoing, 0);
  }
}

void opf_channel_send(OpfChannel *channel, OpfMessageKind kind, GVariant *body, const int *fds)
{
  g_autoptr(GVariant) message =
      g_variant_ref_sink(g_variant_new("(uv)", kind, body ? body : g_variant_new("()")));
  guint32 size = (guint32)g_variant_get_size(message);

  g_byte_array_append(channel->outgoing, (const guint8 *)&size, sizeof size);
  g_byte_array_append(channel->outgoing, g_variant_get_data(message), size);
  send_some(channel, fds);
}

gboolean opf_channel_flush(OpfChannel *channel, gboolean wait)
{
  while (channel->outgoing->len > 0) {
    if (wait)
      poll(&(struct pollfd){channel->fd, POLLOUT}, 1, -1);
    send_some(channel, NULL);
    if (!wait)
      break;
  }
  return channel->outgoing->len == 0;
}

static void keep_fds(OpfChannel *channel, struct msghdr *message)
{
  struct cmsghdr *header = CMSG_FIRSTHDR(message);
  if (!header || header->cmsg_type != SCM_RIGHTS)
    return;
  drop_fds(channel);
  memcpy(channel->fds, CMSG_DATA(header), MIN(header->cmsg_len - CMSG_LEN(0), FDS_SIZE));
}

static guint32 next_size(const OpfChannel *channel)
{
  guint32 size = 0;
  if (channel->incoming->len >= sizeof size)
    memcpy(&size, channel->incoming->data, sizeof size);
  return size;
}

gboolean opf_channel_fill(OpfChannel *channel)
{
  guint8 block[16 * OPF_KIB];
  Ancillary ancillary;

  while (next_size(channel) <= OPF_MAX_MESSAGE_BYTES) {
    struct msghdr message = {.msg_iov = &(struct iovec){block, sizeof block},
                             .msg_iovlen = 1,
                             .msg_control = &ancillary,
                             .msg_controllen = sizeof ancillary};
    gssize received = recvmsg(channel->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (received <= 0)
      return received < 0 && (errno == EAGAIN || errno == EINTR);
    keep_fds(channel, &message);
    g_byte_array_append(channel->incoming, block, (guint)received);
  }
  return FALSE;
}

GVariant *opf_channel_next(OpfChannel *channel, OpfMessageKind *kind)
{
  guint32 size = next_size(channel);
  GVariant *body;

  if (channel->incoming->len < sizeof size + (guint64)size)
    return NULL;
  g_autoptr(GBytes) bytes = g_bytes_new(channel->incoming->data + sizeof size, size);
  g_autoptr(GVariant) message =
      g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(uv)"), bytes, FALSE));
  g_byte_array_remove_range(channel->incoming, 0, sizeof size + size);
  g_variant_get(message, "(uv)", kind, &body);
  return body;
}

void opf_channel_take_fds(OpfChannel *channel, int *fds)
{
  for (guint i = 0; i < OPF_N_DESCRIPTORS; i++)
    fds[i] = g_steal_fd(&channel->fds[i]);
}

GVariant *opf_record_status_to_variant(const OpfRecordStatus *status)
{
  return g_variant_new(OPF_STATUS_TYPE, status->elapsed, status->samples, status->lost_samples,
                       status->size, status->samples_per_second, status->paused, status->finishing,
                       status->simulating);
}

OpfRecordStatus opf_record_status_from_variant(GVariant *variant)
{
  OpfRecordStatus status;
  g_variant_get(variant, OPF_STATUS_TYPE, &status.elapsed, &status.samples, &status.lost_samples,
                &status.size, &status.samples_per_second, &status.paused, &status.finishing,
                &status.simulating);
  return status;
}

GVariant *opf_record_result_to_variant(const OpfRecordResult *result, const GError *error)
{
  g_autofree char *message = g_utf8_make_valid(error ? error->message : "", -1);

  return g_variant_new("(^ayuu@*(sis))", result->path ? result->path : "", result->outcome,
                       result->status, opf_record_status_to_variant(&result->totals),
                       error ? g_quark_to_string(error->domain) : "", error ? error->code : 0,
                       message);
}
