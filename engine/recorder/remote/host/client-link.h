/* opflame-remote's side of recorder/channel.h. Nothing here waits for the client. */
#pragma once

#include "recorder/channel.h"

typedef struct OpfClientLink OpfClientLink;

typedef struct {
  void (*received)(OpfMessageKind kind, GVariant *body, gpointer data);
  void (*closed)(gpointer data);
} OpfClientHandlers;

/* Takes over `socket`. */
OpfClientLink *opf_client_link_new(int socket, const OpfClientHandlers *handlers, gpointer data);
void opf_client_link_free(OpfClientLink *link);

/* Consumes a floating `body`. Statuses and lines of the log are dropped while the client lags. */
void opf_client_link_send(OpfClientLink *link, OpfMessageKind kind, GVariant *body);

/* These three take text from anywhere, and make it harmless. */
void opf_client_link_announce(OpfClientLink *link, const char *doing);
void opf_client_link_log(OpfClientLink *link, const char *line);
void opf_client_link_ask(OpfClientLink *link, OpfQuestion question, const char *text);

/* Hands over the descriptors that came with the last message. */
void opf_client_link_take_fds(OpfClientLink *link, int *fds);
