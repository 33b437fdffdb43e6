#include "perf/decoder.h"

#include "base/limits.h"
#include "perf/skid.h"

#define WORD sizeof(guint64)
#define BRANCH_ENTRY_WORDS 3
/* Enough for what mostly comes before a sample's stack. */
#define SAMPLE_HEAD_BYTES (2 * OPF_KIB)
/* From Linux 6.8, and not in every system's headers. */
#define BRANCH_COUNTERS (1U << 19)

#define BEFORE_ID_IN_SAMPLE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID_IN_TRAILER (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define AFTER_STACK ~((guint64)PERF_SAMPLE_STACK_USER * 2 - 1 + PERF_SAMPLE_IDENTIFIER)
#define IN_TRAILER                                                                                 \
  (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_ID_IN_TRAILER |                     \
   PERF_SAMPLE_IDENTIFIER)

struct OpfPerfDecoder {
  GPtrArray *sources;
  OpfIdMap ids;
  gboolean swapped;
};

OpfPerfDecoder *opf_perf_decoder_new(gboolean swapped)
{
  OpfPerfDecoder *decoder = g_new0(OpfPerfDecoder, 1);
  decoder->sources = g_ptr_array_new_with_free_func(g_free);
  decoder->swapped = swapped;
  return decoder;
}

void opf_perf_decoder_free(OpfPerfDecoder *decoder)
{
  g_ptr_array_unref(decoder->sources);
  opf_id_map_clear(&decoder->ids);
  g_free(decoder);
}

guint opf_perf_decoder_add_source(OpfPerfDecoder *decoder, const OpfPerfSource *source)
{
  g_ptr_array_add(decoder->sources, g_memdup2(source, sizeof *source));
  return decoder->sources->len - 1;
}

void opf_perf_decoder_add_id(OpfPerfDecoder *decoder, guint source, guint64 id)
{
  opf_id_map_set(&decoder->ids, id, source);
}

const OpfPerfSource *opf_perf_decoder_find(const OpfPerfDecoder *decoder, guint64 id)
{
  guint32 source = opf_id_map_get(&decoder->ids, id);
  return source == OPF_NONE ? NULL : decoder->sources->pdata[source];
}

static gsize words_of(guint64 bits)
{
  return (gsize)__builtin_popcountll(bits) * WORD;
}

static OpfCursor slice_words(OpfCursor *body, guint64 n_items, gsize words_each)
{
  return opf_cursor_slice(body, MIN(n_items, G_MAXUINT32) * words_each * WORD);
}

/* All sources of one recording keep the id in the same place, so the first tells where. */
static guint64 peek_id(const struct perf_event_attr *first, guint32 type, OpfCursor body)
{
  guint64 fields = first->sample_type;
  gboolean has_identifier = (fields & PERF_SAMPLE_IDENTIFIER) != 0;

  if (!has_identifier && !(fields & PERF_SAMPLE_ID))
    return 0;
  if (type == PERF_RECORD_SAMPLE)
    opf_cursor_take(&body, has_identifier ? 0 : words_of(fields & BEFORE_ID_IN_SAMPLE));
  else if (first->sample_id_all)
    opf_cursor_take(&body, opf_cursor_left(&body) - WORD -
                               (has_identifier ? 0 : words_of(fields & AFTER_ID_IN_TRAILER)));
  else
    return 0;
  return opf_cursor_u64(&body);
}

static void read_thread(OpfCursor *body, OpfPerfRecord *record)
{
  record->pid = opf_cursor_u32(body);
  record->tid = opf_cursor_u32(body);
  record->has_thread = TRUE;
}

/* The fields that lead a sample, and trail any other record. */
static void read_identity(OpfCursor *body, guint64 fields, OpfPerfRecord *record)
{
  if (fields & PERF_SAMPLE_TID)
    read_thread(body, record);
  if (fields & PERF_SAMPLE_TIME)
    record->time = opf_cursor_u64(body);
  /* perf marks the records that it makes up in this way. */
  if (record->time == G_MAXUINT64)
    record->time = 0;
  opf_cursor_take(body,
                  words_of(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
  if (fields & PERF_SAMPLE_CPU) {
    guint32 cpu = opf_cursor_u32(body);
    record->cpu = cpu < OPF_MAX_CPUS ? (guint16)cpu : OPF_NO_CPU;
    opf_cursor_u32(body);
  }
}

/* Reads the header and the identity, and leaves `body` with the rest. */
static gboolean begin(const OpfPerfDecoder *decoder, OpfCursor *body, OpfPerfRecord *record)
{
  if (decoder->sources->len == 0)
    return FALSE;
  const OpfPerfSource *first = decoder->sources->pdata[0];

  body->swapped = decoder->swapped;
  record->type = opf_cursor_u32(body);
  record->misc = opf_cursor_u16(body);
  opf_cursor_u16(body);
  record->id = peek_id(&first->attr, record->type, *body);
  record->source = opf_perf_decoder_find(decoder, record->id);
  if (!record->source)
    record->source = first;
  record->time = record->pid = record->tid = 0;
  record->has_thread = FALSE;
  record->cpu = OPF_NO_CPU;

  guint64 fields = record->source->attr.sample_type;
  if (record->type == PERF_RECORD_SAMPLE) {
    opf_cursor_take(body, words_of(fields & PERF_SAMPLE_IDENTIFIER));
    record->sample = (OpfPerfSample){.has_ip = (fields & PERF_SAMPLE_IP) != 0};
    if (record->sample.has_ip)
      record->sample.ip = opf_cursor_u64(body);
    read_identity(body, fields, record);
  } else if (record->source->attr.sample_id_all &&
             opf_cursor_left(body) >= words_of(fields & IN_TRAILER)) {
    OpfCursor trailer = *body;
    opf_cursor_take(&trailer, opf_cursor_left(body) - words_of(fields & IN_TRAILER));
    read_identity(&trailer, fields & IN_TRAILER, record);
  }
  return !body->failed;
}

static OpfCursor slice_counters(OpfCursor *body, guint64 format)
{
  gsize times =
      words_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  gsize each = WORD + words_of(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
  OpfCursor peek = *body;

  if (!(format & PERF_FORMAT_GROUP))
    return opf_cursor_slice(body, times + each);
  guint64 n_members = opf_cursor_u64(&peek);
  return opf_cursor_slice(body, WORD + times + MIN(n_members, G_MAXUINT32) * each);
}

static OpfCursor slice_branches(OpfCursor *body, guint64 kinds)
{
  guint64 n_entries = opf_cursor_u64(body);

  if (kinds & PERF_SAMPLE_BRANCH_HW_INDEX)
    opf_cursor_u64(body);
  OpfCursor entries = slice_words(body, n_entries, BRANCH_ENTRY_WORDS);
  if (kinds & BRANCH_COUNTERS)
    slice_words(body, n_entries, 1);
  return entries;
}

static void read_sample(OpfCursor *body, const struct perf_event_attr *attr, OpfPerfSample *sample)
{
  guint64 fields = attr->sample_type;

  sample->period = fields & PERF_SAMPLE_PERIOD ? opf_cursor_u64(body) : attr->sample_period;
  if (fields & PERF_SAMPLE_READ)
    sample->counters = slice_counters(body, attr->read_format);
  if (fields & PERF_SAMPLE_CALLCHAIN)
    sample->callchain = slice_words(body, opf_cursor_u64(body), 1);
  if (fields & PERF_SAMPLE_RAW)
    opf_cursor_take(body, opf_cursor_u32(body));
  if (fields & PERF_SAMPLE_BRANCH_STACK)
    sample->branches = slice_branches(body, attr->branch_sample_type);
  if ((fields & PERF_SAMPLE_REGS_USER) && (sample->registers_abi = opf_cursor_u64(body)))
    sample->registers = opf_cursor_slice(body, words_of(attr->sample_regs_user));
  if (fields & PERF_SAMPLE_STACK_USER) {
    guint64 size = opf_cursor_u64(body);
    OpfCursor copy = opf_cursor_slice(body, size);
    guint64 filled = size ? opf_cursor_u64(body) : 0;
    sample->stack = opf_cursor_slice(&copy, MIN(filled, size));
  }
}

static void read_file_identity(OpfCursor *body, guint16 misc, OpfPerfMapping *mapping)
{
  OpfCursor identity = opf_cursor_slice(body, 3 * WORD);

  if (!(misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
    opf_cursor_u64(&identity);
    mapping->inode = opf_cursor_u64(&identity);
    return;
  }
  guint size = opf_cursor_u8(&identity);
  opf_cursor_take(&identity, 3);
  for (guint i = 0; i < MIN(size, OPF_PERF_BUILD_ID_SIZE); i++)
    g_snprintf(mapping->build_id + 2 * i, 3, "%02x", opf_cursor_u8(&identity));
}

static void read_mapping(OpfCursor *body, OpfPerfRecord *record)
{
  OpfPerfMapping *mapping = &record->mapping;

  read_thread(body, record);
  *mapping = (OpfPerfMapping){.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
  mapping->start = opf_cursor_u64(body);
  mapping->size = opf_cursor_u64(body);
  mapping->offset = opf_cursor_u64(body);
  if (record->type == PERF_RECORD_MMAP2) {
    read_file_identity(body, record->misc, mapping);
    opf_cursor_u64(body);
  }
  mapping->path = opf_cursor_string(body);
}

static void read_task(OpfCursor *body, OpfPerfRecord *record)
{
  record->pid = opf_cursor_u32(body);
  record->parent.pid = opf_cursor_u32(body);
  record->tid = opf_cursor_u32(body);
  record->parent.tid = opf_cursor_u32(body);
  record->has_thread = TRUE;
}

gboolean opf_perf_decode(const OpfPerfDecoder *decoder, const void *bytes, gsize size,
                         OpfPerfRecord *record)
{
  OpfCursor body = opf_cursor(bytes, size);

  if (!begin(decoder, &body, record))
    return FALSE;
  switch (record->type) {
  case PERF_RECORD_SAMPLE:
    read_sample(&body, &record->source->attr, &record->sample);
    opf_perf_undo_skid(record);
    break;
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    read_mapping(&body, record);
    break;
  case PERF_RECORD_COMM:
    read_thread(&body, record);
    record->name = opf_cursor_string(&body);
    break;
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT:
    read_task(&body, record);
    break;
  case PERF_RECORD_READ:
    read_thread(&body, record);
    record->counters = slice_counters(&body, record->source->attr.read_format);
    break;
  case PERF_RECORD_LOST:
    opf_cursor_u64(&body);
    record->lost = opf_cursor_u64(&body);
    break;
  case PERF_RECORD_LOST_SAMPLES:
    record->lost = opf_cursor_u64(&body);
    break;
  default:
    break;
  }
  return !body.failed;
}

gboolean opf_perf_fetch_and_decode(const OpfPerfDecoder *decoder, OpfFetchRecord fetch,
                                   gpointer data, guint8 *buffer, gsize size, OpfPerfRecord *record)
{
  const OpfCursor *stack = &record->sample.stack;

  fetch(0, buffer, MIN(size, SAMPLE_HEAD_BYTES), data);
  if (size <= SAMPLE_HEAD_BYTES)
    return opf_perf_decode(decoder, buffer, size, record);

  /* If the stack begins in the head, decoding has needed only that and the last word. */
  fetch(size - WORD, buffer + size - WORD, WORD, data);
  if (opf_perf_decode(decoder, buffer, size, record) && record->type == PERF_RECORD_SAMPLE &&
      !(record->source->attr.sample_type & AFTER_STACK) &&
      (guintptr)stack->at - (guintptr)buffer <= SAMPLE_HEAD_BYTES) {
    if (stack->end > buffer + SAMPLE_HEAD_BYTES)
      fetch(SAMPLE_HEAD_BYTES, buffer + SAMPLE_HEAD_BYTES,
            (gsize)(stack->end - buffer) - SAMPLE_HEAD_BYTES, data);
    return TRUE;
  }
  fetch(SAMPLE_HEAD_BYTES, buffer + SAMPLE_HEAD_BYTES, size - SAMPLE_HEAD_BYTES, data);
  return opf_perf_decode(decoder, buffer, size, record);
}

guint64 opf_perf_decode_time(const OpfPerfDecoder *decoder, const void *bytes, gsize size)
{
  OpfCursor body = opf_cursor(bytes, size);
  OpfPerfRecord record;
  return begin(decoder, &body, &record) ? record.time : 0;
}

gboolean opf_perf_sample_registers(const OpfPerfRecord *sample, guint machine,
                                   OpfRegisters *registers)
{
  const struct perf_event_attr *attr = &sample->source->attr;
  OpfCursor words = sample->sample.registers;
  guint64 values[64];

  if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) || !sample->sample.registers_abi)
    return FALSE;
  for (guint i = 0; opf_cursor_left(&words) > 0; i++)
    values[i] = opf_cursor_u64(&words);
  return opf_registers_from_perf(registers, machine, sample->sample.registers_abi,
                                 attr->sample_regs_user, values);
}
