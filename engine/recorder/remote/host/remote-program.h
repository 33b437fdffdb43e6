/* A command on the board, as this machine sees it. It passes on the command's streams, and stands
 * in for its keeper on the link of recorder/keeper-link.h. */
#pragma once

#include "recorder/remote/host/local-streams.h"

typedef struct OpfRemoteProgram OpfRemoteProgram;

/* Takes over the descriptors of a request. */
OpfRemoteProgram *opf_remote_program_new(const int *fds, gboolean own_terminal);
void opf_remote_program_free(OpfRemoteProgram *program);

/* Returns what the board needs to know of the streams. `streams` must outlive the program. */
OpfWireStreams opf_remote_program_start(OpfRemoteProgram *program, OpfWire *wire, guint32 run,
                                        OpfRemoteStreams *streams, struct winsize *size);

/* Takes OPF_WIRE_PROGRAM. Returns FALSE if it makes no sense. */
gboolean opf_remote_program_take(OpfRemoteProgram *program, GVariant *body);

/* Says that the wire is gone, so that nothing more will be known of the program. */
void opf_remote_program_cut(OpfRemoteProgram *program);

/* Follows the terminal, and tells the client of a command's end once its output is out. Returns
 * whether the client knows all that the board has said. */
gboolean opf_remote_program_update(OpfRemoteProgram *program);

/* Whether the client still follows it. */
gboolean opf_remote_program_is_followed(const OpfRemoteProgram *program);

/* The command's pid on the board, or 0 unless it runs. */
GPid opf_remote_program_get_pid(const OpfRemoteProgram *program);

void opf_remote_program_signal_job(OpfRemoteProgram *program, int number);
