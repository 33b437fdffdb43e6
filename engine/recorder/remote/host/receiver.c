#include "config.h"

#include "recorder/remote/host/receiver.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <poll.h>

#include "base/fd.h"
#include "base/limits.h"
#include "recorder/remote/importer.h"

#define BATCH_BYTES OPF_MIB
/* The board writes in bursts. Each is taken whole, as every snapshot has a cost. */
#define GAP_MS 10

struct OpfReceiver {
  const OpfRecordOptions *options;
  OpfSink *sink;
  OpfFd input, source;
  GThread *thread;
  GAsyncQueue *notices; /* GVariant */
  gboolean is_announced;
  gint is_done;

  /* The thread's, until it is done. */
  guint32 n_warnings;
  gboolean has_data, is_whole;
  GError *error;
};

/* Returns 0 at the end. */
static gsize read_batch(int fd, guint8 *batch)
{
  gsize size = 0;
  gssize got;

  do {
    got = TEMP_FAILURE_RETRY(read(fd, batch + size, BATCH_BYTES - size));
    size += (gsize)MAX(got, 0);
  } while (got > 0 && size < BATCH_BYTES && poll(&(struct pollfd){fd, POLLIN}, 1, GAP_MS) > 0);
  return size;
}

static void store(OpfReceiver *receiver, const OpfProfile *snapshot)
{
  receiver->has_data = snapshot->n_runs > 0;
  if (receiver->has_data)
    opf_sink_add(receiver->sink, snapshot);
  for (; receiver->n_warnings < snapshot->n_warnings; receiver->n_warnings++) {
    const OpfWarning *warning = &snapshot->warnings[receiver->n_warnings];
    g_async_queue_push(receiver->notices,
                       g_variant_ref_sink(g_variant_new("(ss)", warning->code, warning->message)));
  }
}

static gpointer receive(gpointer data)
{
  OpfReceiver *receiver = data;
  g_autoptr(OpfImporter) importer = opf_importer_new(receiver->options);
  g_autofree guint8 *batch = g_malloc(BATCH_BYTES);

  /* The empty batch at the end brings out damage in the one before. */
  for (gsize size = 1; size > 0 && !opf_sink_has_failed(receiver->sink);) {
    size = read_batch(receiver->source, batch);
    g_autoptr(OpfProfile) snapshot = opf_importer_take(importer, batch, size, &receiver->error);
    if (!snapshot)
      break;
    store(receiver, snapshot);
  }
  /* The board's recorder then fails to write, and ends its run as on a full disk. */
  opf_fd_clear(&receiver->source);
  receiver->is_whole = !receiver->error && opf_importer_is_whole(importer);
  g_atomic_int_set(&receiver->is_done, TRUE);
  return NULL;
}

OpfReceiver *opf_receiver_new(const OpfRecordOptions *options, GError **error)
{
  OpfSink *sink = opf_sink_new(options, error);
  int ends[2];

  if (!sink || !g_unix_open_pipe(ends, FD_CLOEXEC, error)) {
    g_clear_pointer(&sink, opf_sink_free);
    return NULL;
  }
  OpfReceiver *receiver = g_new(OpfReceiver, 1);
  *receiver = (OpfReceiver){options, sink, ends[1], ends[0]};
  receiver->notices = g_async_queue_new_full((GDestroyNotify)g_variant_unref);
  receiver->thread = g_thread_new("receiver", receive, receiver);
  return receiver;
}

void opf_receiver_free(OpfReceiver *receiver)
{
  opf_fd_clear(&receiver->input);
  g_thread_join(receiver->thread);
  opf_sink_free(receiver->sink);
  g_async_queue_unref(receiver->notices);
  g_clear_error(&receiver->error);
  g_free(receiver);
}

int opf_receiver_take_input(OpfReceiver *receiver)
{
  return g_steal_fd(&receiver->input);
}

void opf_receiver_report(OpfReceiver *receiver, OpfClientLink *client)
{
  const char *path = receiver->is_announced ? NULL : opf_sink_path(receiver->sink);

  for (GVariant *notice; (notice = g_async_queue_try_pop(receiver->notices));
       g_variant_unref(notice))
    opf_client_link_send(client, OPF_MESSAGE_NOTICE, notice);
  if (path)
    opf_client_link_send(client, OPF_MESSAGE_STARTED, g_variant_new("(^ay)", path));
  receiver->is_announced |= path != NULL;
}

OpfSink *opf_receiver_sink(OpfReceiver *receiver)
{
  return receiver->sink;
}

gboolean opf_receiver_is_done(OpfReceiver *receiver)
{
  return g_atomic_int_get(&receiver->is_done);
}

gboolean opf_receiver_finish(OpfReceiver *receiver, GError **error)
{
  if (receiver->has_data && !opf_sink_finish(receiver->sink, receiver->is_whole, error))
    return FALSE;
  if (receiver->error)
    g_propagate_prefixed_error(error, g_error_copy(receiver->error), _("Cannot use what %s sent: "),
                               receiver->options->host);
  return !receiver->error;
}

gboolean opf_receiver_got_all(const OpfReceiver *receiver)
{
  return receiver->is_whole;
}
