/* Takes single lines of `perf script` apart. Which fields they have depends on how the recording
 * was made, and on -F. Fields have no labels, so they are told apart by their looks and by the
 * widths that perf pads them to. */
#pragma once

#include <glib.h>

typedef enum {
  OPF_SCRIPT_COMM = 1 << 0,
  OPF_SCRIPT_TASK = 1 << 1,
  OPF_SCRIPT_CPU = 1 << 2,
  OPF_SCRIPT_TIME = 1 << 3,
  OPF_SCRIPT_PERIOD = 1 << 4,
  OPF_SCRIPT_EVENT = 1 << 5,
  OPF_SCRIPT_ADDRESS = 1 << 6,
  OPF_SCRIPT_ALL_FIELDS = (1 << 7) - 1,
} OpfScriptFields;

/* "COMM PID/TID [CPU] TIME: PERIOD EVENT: ARGUMENTS ADDRESS SYMBOL (MODULE)" */
typedef struct {
  const char *comm;
  guint32 pid, tid; /* OPF_NONE if absent; a lone id is the tid */
  guint16 cpu;      /* or OPF_NO_CPU */
  guint64 time;     /* or 0 */
  guint64 period;
  const char *event; /* or NULL */
  char *rest;        /* what follows the event */
  char *frame;       /* the sampled frame within `rest`, or NULL */
  OpfScriptFields fields;
  gboolean comm_is_padded; /* as perf has it where no call chain follows */
} OpfScriptHeader;

/* "ADDRESS SYMBOL+OFFSET (MODULE)" */
typedef struct {
  guint64 address;
  const char *symbol, *module; /* "" if absent or unknown */
  gboolean has_module;         /* one was printed, if only "[unknown]" */
  gboolean is_inlined;         /* then the next frame has the module */
  const char *file;            /* from a line of its own, or NULL */
  guint32 line;
} OpfScriptFrame;

/* Cuts off what perf prints after a sample's last frame: registers, branches, machine code, the
 * physical address and page sizes. After a call chain they have a line of their own. */
void opf_script_cut_trailer(char *line);

/* Any line passes, and is cut into strings: `fields` says what it had. With `lacks_ids`, the number
 * in "worker 3" is part of the name. */
void opf_script_parse_header(char *line, gboolean lacks_ids, OpfScriptHeader *header);

/* Whether a line starts like a frame of a call chain: with a tab, or with the spaces that an editor
 * or a terminal made of it. */
gboolean opf_script_is_in_chain(char *line);

/* Whether that indentation is followed by an address of perf's width. */
gboolean opf_script_has_padded_address(char *line);

/* These two cut the line into strings only if they succeed. */
gboolean opf_script_parse_frame(char *line, OpfScriptFrame *frame);

/* "FILE:LINE" or "MODULE[ADDRESS]", which -F +srcline prints below a frame. Sets `file`, `line` and
 * `is_inlined`. */
gboolean opf_script_parse_source_line(char *line, OpfScriptFrame *frame);
