#include "formats/perf-data/header.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/perf-data/perf-data.h"
#include "perf/record.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_BYTES 32
#define BUILD_ID_FIELD_SIZE 24
#define BUILD_ID_HAS_SIZE (1 << 15)
#define MAX_COMMAND_WORDS 4096

enum {
  FEATURE_TRACING_DATA = 1,
  FEATURE_BUILD_IDS = 2,
  FEATURE_HOST = 3,
  FEATURE_KERNEL = 4,
  FEATURE_ARCHITECTURE = 6,
  FEATURE_N_CPUS = 7,
  FEATURE_PROCESSOR = 8,
  FEATURE_COMMAND = 11,
  FEATURE_EVENT_DESCRIPTIONS = 12,
  N_FEATURES = 8 * FEATURE_BYTES,
};

gboolean opf_perf_data_recognise(const guint8 *start, gsize size)
{
  static const char *const magics[] = {"PERFILE2", "2ELIFREP", "PERFFILE"};

  for (gsize i = 0; i < G_N_ELEMENTS(magics) && size >= MAGIC_SIZE; i++)
    if (memcmp(start, magics[i], MAGIC_SIZE) == 0)
      return TRUE;
  return FALSE;
}

static void take_string(char **target, OpfCursor section)
{
  g_free(*target);
  *target = opf_perf_data_string(&section, opf_cursor_u32(&section));
}

static void take_command(OpfPerfDataHeader *header, OpfCursor section)
{
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  guint32 n_words = opf_cursor_u32(&section);

  for (guint32 i = 0; i < MIN(n_words, MAX_COMMAND_WORDS) && opf_cursor_left(&section) > 0; i++) {
    g_autofree char *word = opf_perf_data_string(&section, opf_cursor_u32(&section));
    g_autofree char *program = i == 0 ? g_path_get_basename(word) : NULL;
    g_strv_builder_add(builder, program ? program : word);
  }
  g_auto(GStrv) words = g_strv_builder_end(builder);
  g_free(header->command);
  header->command = opf_text_join_command((const char *const *)words);
}

static void take_build_ids(OpfPerfDataHeader *header, OpfCursor section)
{
  while (opf_cursor_left(&section) > 0) {
    opf_cursor_u32(&section);
    guint16 misc = opf_cursor_u16(&section);
    OpfCursor entry = opf_cursor_slice(&section, opf_cursor_u16(&section) - OPF_PERF_HEADER_SIZE);
    opf_cursor_u32(&entry);
    const guint8 *id = opf_cursor_take(&entry, BUILD_ID_FIELD_SIZE);
    if (!id || (misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
      continue;

    guint size = misc & BUILD_ID_HAS_SIZE ? id[OPF_PERF_BUILD_ID_SIZE] : OPF_PERF_BUILD_ID_SIZE;
    GString *digits = g_string_new(NULL);
    for (guint i = 0; i < MIN(size, OPF_PERF_BUILD_ID_SIZE); i++)
      g_string_append_printf(digits, "%02x", id[i]);
    g_hash_table_insert(header->build_ids, opf_perf_data_string(&entry, opf_cursor_left(&entry)),
                        g_string_free(digits, FALSE));
  }
}

static void take_feature(OpfPerfDataHeader *header, guint64 feature, OpfCursor section)
{
  char **strings[] = {[FEATURE_HOST] = &header->host,
                      [FEATURE_KERNEL] = &header->kernel,
                      [FEATURE_ARCHITECTURE] = &header->architecture,
                      [FEATURE_PROCESSOR] = &header->processor};

  if (feature < G_N_ELEMENTS(strings) && strings[feature])
    take_string(strings[feature], section);
  else if (feature == FEATURE_TRACING_DATA)
    opf_perf_data_take_tracing_data(header, section);
  else if (feature == FEATURE_BUILD_IDS)
    take_build_ids(header, section);
  else if (feature == FEATURE_N_CPUS)
    header->n_cpus = opf_cursor_u32(&section);
  else if (feature == FEATURE_COMMAND)
    take_command(header, section);
  else if (feature == FEATURE_EVENT_DESCRIPTIONS)
    opf_perf_data_take_descriptions(header, section);
}

/* A compiler for the other byte order also lays out bit fields from the other end of each byte. */
static void read_flags(OpfCursor *bytes, guint8 *flags)
{
  for (gsize i = 0; i < sizeof(guint64); i++) {
    guint8 byte = opf_cursor_u8(bytes);
    for (guint bit = 0; bit < 8; bit++)
      flags[i] |= (guint8)((byte >> bit & 1) << (bytes->swapped ? 7 - bit : bit));
  }
}

/* The structure has grown with the years. What an older one lacks reads as zero. */
static void add_event(OpfPerfDataHeader *header, OpfCursor bytes, OpfCursor ids)
{
  OpfPerfDataEvent event = {.ids = ids};
  struct perf_event_attr *attr = &event.attr;

  attr->type = opf_cursor_u32(&bytes);
  attr->size = opf_cursor_u32(&bytes);
  attr->config = opf_cursor_u64(&bytes);
  attr->sample_period = opf_cursor_u64(&bytes);
  attr->sample_type = opf_cursor_u64(&bytes);
  attr->read_format = opf_cursor_u64(&bytes);
  read_flags(&bytes, (guint8 *)attr + offsetof(struct perf_event_attr, read_format) +
                         sizeof attr->read_format);
  attr->wakeup_events = opf_cursor_u32(&bytes);
  attr->bp_type = opf_cursor_u32(&bytes);
  attr->config1 = opf_cursor_u64(&bytes);
  attr->config2 = opf_cursor_u64(&bytes);
  attr->branch_sample_type = opf_cursor_u64(&bytes);
  attr->sample_regs_user = opf_cursor_u64(&bytes);
  attr->sample_stack_user = opf_cursor_u32(&bytes);
  attr->clockid = (gint32)opf_cursor_u32(&bytes);
  attr->sample_regs_intr = opf_cursor_u64(&bytes);
  attr->aux_watermark = opf_cursor_u32(&bytes);
  attr->sample_max_stack = opf_cursor_u16(&bytes);
  if (header->events->len <= OPF_MAX_EVENTS)
    g_array_append_val(header->events, event);
}

static void take_attr_record(OpfPerfDataHeader *header, OpfCursor body)
{
  OpfCursor peek = body;

  opf_cursor_u32(&peek);
  guint32 size = opf_cursor_u32(&peek);
  OpfCursor attr = opf_cursor_slice(&body, size ? size : PERF_ATTR_SIZE_VER0);
  if (!body.failed)
    add_event(header, attr, body);
}

void opf_perf_data_header_take(OpfPerfDataHeader *header, OpfCursor record)
{
  OpfCursor body = record;
  guint32 type = opf_cursor_u32(&body);

  opf_cursor_u32(&body);
  if (type == OPF_PERF_ATTR) {
    take_attr_record(header, body);
  } else if (type == OPF_PERF_EVENT_TYPE) {
    opf_perf_data_take_event_types(header, body);
  } else if (type == OPF_PERF_EVENT_UPDATE) {
    opf_perf_data_take_event_update(header, body);
  } else if (type == OPF_PERF_BUILD_ID) {
    take_build_ids(header, record);
  } else if (type == OPF_PERF_TRACING_DATA) {
    guint32 size = opf_cursor_u32(&body);
    opf_cursor_take(&body, opf_cursor_left(&body) - size);
    opf_perf_data_take_tracing_data(header, body);
  } else if (type == OPF_PERF_FEATURE) {
    guint64 feature = opf_cursor_u64(&body);
    take_feature(header, feature, body);
  }
}

/* Follows an offset and a size into `file`. */
static OpfCursor read_section(OpfCursor *cursor, OpfCursor file)
{
  opf_cursor_take(&file, opf_cursor_u64(cursor));
  file.failed |= cursor->failed;
  return opf_cursor_slice(&file, opf_cursor_u64(cursor));
}

static gboolean read_attrs(OpfPerfDataHeader *header, OpfCursor attrs, guint64 entry_size,
                           OpfCursor file)
{
  gsize n_id_bytes = 0;

  if (attrs.failed || entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE)
    return FALSE;
  while (opf_cursor_left(&attrs) >= entry_size) {
    OpfCursor attr = opf_cursor_slice(&attrs, entry_size - SECTION_SIZE);
    OpfCursor ids = read_section(&attrs, file);
    n_id_bytes += opf_cursor_left(&ids);
    if (ids.failed || n_id_bytes > opf_cursor_left(&file))
      return FALSE;
    add_event(header, attr, ids);
  }
  return header->events->len > 0;
}

static gboolean has_bit(OpfCursor bitmap, guint bit, guint word_bits)
{
  opf_cursor_take(&bitmap, bit / word_bits * word_bits / 8);
  return (word_bits == 64 ? opf_cursor_u64(&bitmap) : opf_cursor_u32(&bitmap)) >> bit % word_bits &
         1;
}

static void read_features(OpfPerfDataHeader *header, OpfCursor bitmap, OpfCursor table,
                          OpfCursor file)
{
  /* The bitmap is made of longs, whose size shows in a feature that perf always writes. */
  guint word_bits = has_bit(bitmap, FEATURE_HOST, 32) ? 32 : 64;

  for (guint feature = 0; feature < N_FEATURES; feature++) {
    if (!has_bit(bitmap, feature, word_bits))
      continue;
    OpfCursor section = read_section(&table, file);
    header->is_cut |= section.failed;
    if (!section.failed)
      take_feature(header, feature, section);
  }
}

static gboolean read_file_header(OpfPerfDataHeader *header, OpfCursor fields, OpfCursor file)
{
  guint64 entry_size = opf_cursor_u64(&fields);
  OpfCursor attrs = read_section(&fields, file), rest = file;

  opf_cursor_take(&rest, opf_cursor_u64(&fields));
  guint64 data_size = opf_cursor_u64(&fields);
  OpfCursor event_types = read_section(&fields, file);
  if (fields.failed || rest.failed || !read_attrs(header, attrs, entry_size, file))
    return FALSE;
  opf_perf_data_take_event_types(header, event_types);

  header->is_unfinished = data_size == 0;
  header->is_cut = data_size > opf_cursor_left(&rest);
  header->data =
      header->is_unfinished || header->is_cut ? rest : opf_cursor_slice(&rest, data_size);
  if (!header->is_unfinished && !header->is_cut)
    read_features(header, opf_cursor_slice(&fields, FEATURE_BYTES), rest, file);
  return TRUE;
}

gboolean opf_perf_data_header_read(OpfPerfDataHeader *header, OpfImport *import)
{
  OpfCursor file = opf_cursor(import->data, import->size), peek = file;

  header->events = g_array_new(FALSE, FALSE, sizeof(OpfPerfDataEvent));
  header->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  header->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

  /* The oldest magic reads the same in both byte orders, but the header's size does not. */
  opf_cursor_take(&peek, MAGIC_SIZE);
  guint64 size = opf_cursor_u64(&peek);
  header->swapped = file.swapped = peek.swapped = size > G_MAXUINT32;
  if (header->swapped)
    size = GUINT64_SWAP_LE_BE(size);

  header->is_pipe = size == PIPE_HEADER_SIZE;
  header->data = peek;
  return header->is_pipe ||
         read_file_header(header, opf_cursor_slice(&peek, size - PIPE_HEADER_SIZE), file) ||
         opf_import_damaged_at(import, import->data + MAGIC_SIZE, OPF_MESSAGE("perf-header"));
}

void opf_perf_data_header_clear(OpfPerfDataHeader *header)
{
  g_array_unref(header->events);
  g_hash_table_unref(header->names);
  g_hash_table_unref(header->build_ids);
  g_free(header->host);
  g_free(header->kernel);
  g_free(header->architecture);
  g_free(header->processor);
  g_free(header->command);
}
