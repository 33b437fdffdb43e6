/* Takes single lines of `perf script` apart. Which fields they have depends on how the recording
 * was made, and on -F. Parsing cuts the line into strings only if it succeeds. */
#pragma once

#include <glib.h>

/* "COMM PID/TID [CPU] TIME: PERIOD EVENT: REST" */
typedef struct {
  const char *comm;
  guint32 pid, tid; /* OPF_NONE if absent; a lone id is the tid */
  guint16 cpu;      /* or OPF_NO_CPU */
  guint64 time;     /* or 0 */
  gboolean has_period;
  guint64 period;
  const char *event; /* or NULL */
  char *rest;        /* a tracepoint's arguments, the sampled frame, or both */
} OpfScriptHeader;

/* "ADDRESS SYMBOL+OFFSET (MODULE)" */
typedef struct {
  guint64 address;
  const char *symbol, *module; /* "" if absent or unknown */
  gboolean is_inlined;         /* then the next frame has the module */
  const char *file;            /* from a line of its own, or NULL */
  guint32 line;
} OpfScriptFrame;

/* A line with neither a time nor an event passes only if `may_be_bare`. */
gboolean opf_script_parse_header(char *line, gboolean may_be_bare, OpfScriptHeader *header);

gboolean opf_script_parse_frame(char *line, OpfScriptFrame *frame);

/* Finds the sampled frame in a header's `rest`. */
gboolean opf_script_parse_sampled_frame(char *rest, OpfScriptFrame *frame);

/* "FILE:LINE", which -F +srcline prints below a frame. */
gboolean opf_script_parse_source_line(char *line, OpfScriptFrame *frame);
