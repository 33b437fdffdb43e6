/* Reaches a board through the system's ssh, and starts the recorder there. If the board has none
 * of this version, it offers to copy one, over the same connection. Use it on the main context. */
#pragma once

#include "recorder/remote/host/client-link.h"

typedef struct OpfConnection OpfConnection;

typedef struct {
  /* The board speaks recorder/remote/wire.h now. The receiver takes over both descriptors. */
  void (*ready)(int input, int output, gpointer data);
  /* In place of that. It may free the connection. */
  void (*failed)(const GError *error, gpointer data);
} OpfConnectionHandlers;

/* Takes the destination and `copy_recorder` from `options`. Questions go to `client`. */
OpfConnection *opf_connection_new(const OpfRecordOptions *options, OpfClientLink *client,
                                  const OpfConnectionHandlers *handlers, gpointer data,
                                  GError **error);

/* Ends ssh. With `is_orderly` it first gets a moment to end by itself. */
void opf_connection_close(OpfConnection *connection, gboolean is_orderly);

/* Answers a question that was put before "ready". */
void opf_connection_answer(OpfConnection *connection, const char *text);

/* The last that ssh or the board has printed, made harmless, or "". Waits briefly for an ssh that
 * is ending. The caller frees. */
char *opf_connection_last_words(OpfConnection *connection);
