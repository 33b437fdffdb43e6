/* The messages between the recorder and its client, on a stream socket. Each is a 32-bit length
 * and a GVariant (uv): its kind and its body. One thread may send while another receives. */
#pragma once

#include <glib.h>

#include "recorder/client.h"

#define OPF_N_STREAMS 3
/* The command's streams, and then the keeper's end of its link to the client. */
#define OPF_N_DESCRIPTORS (OPF_N_STREAMS + 1)
#define OPF_STATUS_TYPE "(ttttdbbb)"

typedef enum {
  /* From the client. */
  OPF_MESSAGE_START,   /* (a{sv} options, b own terminal), with the descriptors */
  OPF_MESSAGE_STOP,    /* (i signal), which only opflame-remote reads */
  OPF_MESSAGE_DISCARD, /* () */
  OPF_MESSAGE_PAUSE,   /* (b) */
  OPF_MESSAGE_GO_ON,   /* (), in answer to the next two */
  /* From the recorder. */
  OPF_MESSAGE_AUTHORIZING, /* () */
  OPF_MESSAGE_AUTHORIZED,  /* () */
  OPF_MESSAGE_STARTED,     /* (ay path) */
  OPF_MESSAGE_STATUS,      /* status */
  OPF_MESSAGE_NOTICE,      /* (s code, s message) */
  OPF_MESSAGE_LOG,         /* (s) */
  OPF_MESSAGE_STOPPED,     /* (): a stop or the duration has ended the run; the command may end */
  OPF_MESSAGE_FINISHED,    /* (ay path, u outcome, u exit status, status, (s domain, i code, s
                              message)) */
  /* Only with opflame-remote. */
  OPF_MESSAGE_CONNECTING, /* (s what it is doing) */
  OPF_MESSAGE_QUESTION,   /* (u OpfQuestion, s) */
  OPF_MESSAGE_ANSWER,     /* (ms), from the client */
} OpfMessageKind;

typedef struct OpfChannel OpfChannel;

/* Reads the socket's number from a helper's arguments, or else says that it is not run by hand. */
gboolean opf_channel_find_socket(int argc, char **argv, int *socket);

/* Takes over `fd`. */
OpfChannel *opf_channel_new(int fd);
void opf_channel_free(OpfChannel *channel);

/* Queues a message, consuming a floating `body` (NULL for none), and sends what the socket takes
 * without waiting. `fds` is NULL or has OPF_N_DESCRIPTORS, for an empty queue only. */
void opf_channel_send(OpfChannel *channel, OpfMessageKind kind, GVariant *body, const int *fds);

/* Sends more of the queue, or with `wait` all of it. Returns whether it is empty. */
gboolean opf_channel_flush(OpfChannel *channel, gboolean wait);

/* Takes in what has arrived, without waiting. Returns FALSE once the other side is gone. */
gboolean opf_channel_fill(OpfChannel *channel);

/* The body of the next whole message, or NULL. It is not trusted to have the right type. */
GVariant *opf_channel_next(OpfChannel *channel, OpfMessageKind *kind);

/* Hands over the descriptors that came last; each is -1 if none came. */
void opf_channel_take_fds(OpfChannel *channel, int *fds);

GVariant *opf_record_status_to_variant(const OpfRecordStatus *status);
OpfRecordStatus opf_record_status_from_variant(GVariant *variant);

/* The body of OPF_MESSAGE_FINISHED. `error` may be NULL. */
GVariant *opf_record_result_to_variant(const OpfRecordResult *result, const GError *error);
