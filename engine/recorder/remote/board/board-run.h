/* One run on the board: its streams, its capture and its program. The capture goes through a pipe,
 * so nothing is written to the board's disk. */
#pragma once

#include "recorder/client.h"
#include "recorder/remote/wire.h"

typedef struct OpfBoardRun OpfBoardRun;

/* Starts what `request`, the body of OPF_WIRE_START, asks for. */
OpfBoardRun *opf_board_run_new(OpfWire *wire, guint32 number, OpfRecorder *recorder,
                               GVariant *request, gboolean has_broker);

/* The program goes on, and what it writes is thrown away. A terminal of its own is hung up. */
void opf_board_run_free(OpfBoardRun *run);

gboolean opf_board_run_is_recording(const OpfBoardRun *run);

/* Returns FALSE if the message makes no sense. */
gboolean opf_board_run_take(OpfBoardRun *run, OpfWireKind kind, GVariant *body);

/* Says that the wire is gone. The program goes on, even in a terminal of its own. */
void opf_board_run_cut(OpfBoardRun *run);

/* After a cut: whether the options `duration` or `kill_after` have yet to end the program. */
gboolean opf_board_run_has_deadline(const OpfBoardRun *run);
