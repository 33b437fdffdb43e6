/* What a perf.data says about its recording: in a header and in feature sections, or in records of
 * perf's own if it was written to a pipe. */
#pragma once

#include <linux/perf_event.h>

#include "formats/import.h"

/* The records that perf adds to the kernel's. */
enum {
  OPF_PERF_FIRST_OWN_RECORD = 64,
  OPF_PERF_ATTR = 64,
  OPF_PERF_EVENT_TYPE = 65,
  OPF_PERF_TRACING_DATA = 66,
  OPF_PERF_BUILD_ID = 67,
  OPF_PERF_FINISHED_ROUND = 68,
  OPF_PERF_AUXTRACE = 71,
  OPF_PERF_EVENT_UPDATE = 78,
  OPF_PERF_FEATURE = 80,
  OPF_PERF_COMPRESSED = 81,
  OPF_PERF_COMPRESSED2 = 83,
};

/* One of the events that perf opened. */
typedef struct {
  struct perf_event_attr attr; /* in this host's byte order */
  OpfCursor ids;
} OpfPerfDataEvent;

typedef struct {
  gboolean swapped;
  gboolean is_pipe;
  gboolean is_unfinished; /* perf was killed before it wrote the size of the data */
  gboolean is_cut;
  OpfCursor data; /* the records */

  GArray *events;        /* OpfPerfDataEvent */
  GHashTable *names;     /* of events, by the keys of opf_perf_data_event_name() */
  GHashTable *build_ids; /* by path */
  char *host, *kernel, *architecture, *processor, *command; /* each may be NULL */
  guint32 n_cpus;
} OpfPerfDataHeader;

/* Fills a zeroed header, to be cleared in any case. Returns FALSE after noting the damage. */
gboolean opf_perf_data_header_read(OpfPerfDataHeader *header, OpfImport *import);
void opf_perf_data_header_clear(OpfPerfDataHeader *header);

/* Takes what a record of perf's own has to tell, if anything. Its bytes must stay. */
void opf_perf_data_header_take(OpfPerfDataHeader *header, OpfCursor record);

/* The name that the file gives an event, or else the usual one for its attributes. The caller
 * frees. */
char *opf_perf_data_event_name(const OpfPerfDataHeader *header, guint index);

/* For header.c: each takes the names from one kind of section. */
void opf_perf_data_take_descriptions(OpfPerfDataHeader *header, OpfCursor section);
void opf_perf_data_take_event_types(OpfPerfDataHeader *header, OpfCursor section);
void opf_perf_data_take_tracing_data(OpfPerfDataHeader *header, OpfCursor section);
void opf_perf_data_take_event_update(OpfPerfDataHeader *header, OpfCursor section);

/* A string in the next `size` bytes, which need not hold its NUL. The caller frees. */
static inline char *opf_perf_data_string(OpfCursor *cursor, gsize size)
{
  OpfCursor bytes = opf_cursor_slice(cursor, size);
  return g_strndup((const char *)bytes.at,
                   strnlen((const char *)bytes.at, opf_cursor_left(&bytes)));
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfPerfDataHeader, opf_perf_data_header_clear)
