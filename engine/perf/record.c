#include "perf/record.h"

static gboolean lies_in(const OpfCursor *part, const OpfCursor *whole)
{
  return (guintptr)part->at >= (guintptr)whole->at && (guintptr)part->end <= (guintptr)whole->end;
}

static void detach_parts(OpfCursor *const *parts, guint n_parts, const OpfCursor *lasting,
                         GByteArray *copy)
{
  gsize size = 0;

  for (guint i = 0; i < n_parts; i++)
    size += lies_in(parts[i], lasting) ? 0 : opf_cursor_left(parts[i]);
  if (size == 0)
    return;
  guint8 *next = g_byte_array_set_size(copy, (guint)size)->data;
  for (guint i = 0; i < n_parts; i++) {
    size = opf_cursor_left(parts[i]);
    if (size > 0 && !lies_in(parts[i], lasting)) {
      parts[i]->at = memcpy(next, parts[i]->at, size);
      parts[i]->end = next += size;
    }
  }
}

static const char *detach_string(const char *string, GByteArray *copy)
{
  g_byte_array_set_size(copy, 0);
  return (const char *)g_byte_array_append(copy, (const guint8 *)string, strlen(string) + 1)->data;
}

void opf_perf_record_detach(OpfPerfRecord *record, OpfCursor lasting, GByteArray *copy)
{
  OpfPerfSample *sample = &record->sample;

  if (record->type == PERF_RECORD_SAMPLE) {
    OpfCursor *parts[] = {&sample->counters, &sample->callchain, &sample->branches,
                          &sample->registers, &sample->stack};
    detach_parts(parts, G_N_ELEMENTS(parts), &lasting, copy);
  } else if (record->type == PERF_RECORD_READ) {
    detach_parts((OpfCursor *[]){&record->counters}, 1, &lasting, copy);
  } else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
    record->mapping.path = detach_string(record->mapping.path, copy);
  } else if (record->type == PERF_RECORD_COMM) {
    record->name = detach_string(record->name, copy);
  }
}
