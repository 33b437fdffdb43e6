/* The messages between this machine and the one that records, which the code calls the board. Each
 * has three 32-bit numbers, its kind, its run and its size, and then a GVariant whose type follows
 * from the kind. Both ends are little-endian. Use it on the main context. */
#pragma once

#include <glib.h>

/* Both ends must have the same. Raise the number with any change to the messages or the options. */
#define OPF_WIRE_VERSION OPF_VERSION "-1"
/* A recorder holds this, so that its version can be told without running it. */
#define OPF_WIRE_STAMP "opflame speaks " OPF_WIRE_VERSION
/* The line after which the board's messages begin. A login may print anything before it. */
#define OPF_WIRE_GREETING "opflame serves"

typedef enum {
  /* To the board. */
  OPF_WIRE_START,   /* options, OpfWireStreams, rows, columns */
  OPF_WIRE_STOP,    /* the signal for the program, or 0 */
  OPF_WIRE_DISCARD, /* nothing */
  OPF_WIRE_PAUSE,   /* whether to */
  OPF_WIRE_SIGNAL,  /* OpfWireAddressee, the signal */
  OPF_WIRE_RESIZE,  /* rows, columns */
  OPF_WIRE_ANSWER,  /* to OPF_WIRE_QUESTION */
  OPF_WIRE_RELEASE, /* nothing: nobody follows the run's program any more */
  /* Both ways. */
  OPF_WIRE_ALIVE, /* nothing */
  OPF_WIRE_DATA,  /* OpfWireStream, bytes; none at the stream's end */
  OPF_WIRE_TAKEN, /* OpfWireStream, how many bytes; 0 if no more are wanted */
  /* From the board. */
  OPF_WIRE_STATUS,   /* OpfRecordStatus */
  OPF_WIRE_LOG,      /* a line */
  OPF_WIRE_QUESTION, /* polkit's, before the recording starts */
  OPF_WIRE_PROGRAM,  /* the members of OpfRemoteNews, from `state` on */
  OPF_WIRE_FINISHED, /* outcome, exit status, OpfRecordStatus, OpfError or -1, its message */
  OPF_N_WIRE_KINDS,
} OpfWireKind;

/* In place of an OpfError. */
#define OPF_WIRE_NO_ERROR (-1)
#define OPF_WIRE_CANCELLED (-2)

typedef enum {
  OPF_WIRE_INPUT,
  OPF_WIRE_OUTPUT,
  OPF_WIRE_ERRORS,
  OPF_WIRE_CAPTURE,
  OPF_N_WIRE_STREAMS,
} OpfWireStream;

/* What the command's streams are. The others are pipes. */
typedef enum {
  OPF_WIRE_INPUT_IS_TERMINAL = 1 << 0, /* the same one as the output */
  OPF_WIRE_OUTPUT_IS_TERMINAL = 1 << 1,
  OPF_WIRE_ERRORS_ARE_TERMINAL = 1 << 2,
  OPF_WIRE_ERRORS_ARE_OUTPUT = 1 << 3,
  OPF_WIRE_OWN_TERMINAL = 1 << 4, /* as in OpfStreams */
} OpfWireStreams;

typedef enum {
  OPF_WIRE_TO_END,     /* opf_program_end() */
  OPF_WIRE_TO_JOB,     /* opf_program_signal_job() */
  OPF_WIRE_TO_COMMAND, /* opf_program_signal_command() */
} OpfWireAddressee;

typedef enum {
  OPF_WIRE_CLOSED,
  OPF_WIRE_SILENT,
  OPF_WIRE_GARBLED,
} OpfWireEnd;

typedef struct OpfWire OpfWire;

typedef struct {
  /* `body` has the type of its kind. Returns FALSE if the message makes no sense. */
  gboolean (*received)(OpfWireKind kind, guint32 run, GVariant *body, gpointer data);
  /* Nothing more will be received. This alone may free the wire. */
  void (*ended)(OpfWireEnd end, gpointer data);
} OpfWireHandlers;

/* Takes over both descriptors. */
OpfWire *opf_wire_new(int input, int output, const OpfWireHandlers *handlers, gpointer data);
void opf_wire_free(OpfWire *wire);

/* Consumes a floating `body`, which is NULL for nothing. Never waits. */
void opf_wire_send(OpfWire *wire, OpfWireKind kind, guint32 run, GVariant *body);
