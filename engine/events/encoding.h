/* An event as the kernel wants it. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

/* What to open on one type of core. */
typedef struct {
  /* Only size, type, config, config1, config2, precise_ip, pinned and the exclude bits are set. */
  struct perf_event_attr attr;
  const char *cpus; /* static, such as "0-7,16": the only CPUs on which it opens; NULL for all */
} OpfEncoding;

/* For sets of an event's encodings. */
static inline guint32 opf_encoding_bit(guint index)
{
  return 1U << index % 32;
}

/* Appends one to an array of OpfEncoding. The pointer is valid until the array next grows. */
static inline OpfEncoding *opf_encodings_add(GArray *encodings, guint32 type, guint64 config,
                                             const char *cpus)
{
  OpfEncoding encoding = {{.size = sizeof encoding.attr, .type = type, .config = config}, cpus};
  g_array_append_val(encodings, encoding);
  return &g_array_index(encodings, OpfEncoding, encodings->len - 1);
}
