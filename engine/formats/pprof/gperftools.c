/* A CPU profile of gperftools is machine words: a header, records of a count, a depth and that many
 * addresses, and a trailer. A copy of /proc/self/maps follows. */
#include "formats/pprof/pprof.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/lines.h"
#include "base/units.h"
#include "formats/pprof/mapping.h"

#define HEADER_WORDS 3

typedef struct {
  OpfCursor data;
  guint word_size;
  guint64 period; /* in microseconds */
} Words;

typedef struct {
  guint64 count;
  Words addresses; /* the innermost first */
} Record;

static guint64 next_word(Words *words)
{
  return words->word_size == 4 ? opf_cursor_u32(&words->data) : opf_cursor_u64(&words->data);
}

static gboolean read_header(const guint8 *start, gsize size, Words *words)
{
  for (guint layout = 0; layout < 4; layout++) {
    *words = (Words){opf_cursor(start, size), layout & 1 ? 4 : 8};
    words->data.swapped = layout >= 2;
    if (next_word(words) != 0 || next_word(words) != HEADER_WORDS || next_word(words) != 0)
      continue;
    words->period = next_word(words);
    if (words->period > 0 && next_word(words) == 0 && !words->data.failed)
      return TRUE;
  }
  return FALSE;
}

gboolean opf_gperftools_recognise(const guint8 *start, gsize size)
{
  Words words;
  return read_header(start, size, &words);
}

/* Returns FALSE at the trailer, whose count and one address are 0, and at damage, which leaves
 * `words` failed. */
static gboolean next_record(Words *words, Record *record)
{
  record->count = next_word(words);
  guint64 depth = next_word(words);
  record->addresses = *words;
  record->addresses.data =
      opf_cursor_slice(&words->data, depth <= G_MAXUINT32 ? depth * words->word_size : G_MAXUINT64);
  Words first = record->addresses;
  return !words->data.failed && (record->count > 0 || depth != 1 || next_word(&first) != 0);
}

static int compare_mappings(const void *a, const void *b)
{
  guint64 left = ((const OpfPprofMapping *)a)->start, right = ((const OpfPprofMapping *)b)->start;
  return left < right ? -1 : left > right;
}

static int locate_address(const void *address, const void *item)
{
  const OpfPprofMapping *mapping = item;
  return *(const guint64 *)address < mapping->start ? -1
                                                    : *(const guint64 *)address >= mapping->end;
}

static GArray *read_mappings(OpfCursor text, GStringChunk *paths)
{
  GArray *mappings = g_array_new(FALSE, FALSE, sizeof(OpfPprofMapping));
  g_auto(OpfLines) lines = opf_lines(text.at, opf_cursor_left(&text));

  while (opf_lines_next(&lines)) {
    OpfPprofMapping mapping = {.build_id = "", .is_program = mappings->len == 0};
    char access[5];
    guint64 inode;
    int path_start = 0;
    if (sscanf(lines.line->str, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
               &mapping.start, &mapping.end, access, &mapping.offset, &inode, &path_start) != 5 ||
        !strchr(access, 'x') || !lines.line->str[path_start])
      continue;
    mapping.path = g_string_chunk_insert(paths, lines.line->str + path_start);
    mapping.is_local = opf_naming_has_inode(mapping.path, inode);
    g_array_append_val(mappings, mapping);
  }
  g_array_sort(mappings, compare_mappings);
  return mappings;
}

static OpfStackId add_stack(OpfNaming *naming, GArray *mappings, Words addresses)
{
  gsize depth = opf_cursor_left(&addresses.data) / addresses.word_size;
  g_autofree guint64 *pcs = g_new(guint64, depth);
  OpfStackId stack = OPF_NONE;

  for (gsize i = 0; i < depth; i++)
    pcs[i] = next_word(&addresses);
  for (gsize i = depth; i-- > 0;) {
    /* The signal handler's own walk may report the sampled address once more. */
    if (i == 1 && pcs[1] == pcs[0])
      continue;
    guint64 address = pcs[i] - (i > 0);
    OpfPprofMapping *mapping = mappings->len > 0 ? bsearch(&address, mappings->data, mappings->len,
                                                           sizeof *mapping, locate_address)
                                                 : NULL;
    stack = opf_builder_stack(naming->import->builder, stack,
                              opf_pprof_unnamed_frame(naming, mapping, address));
  }
  return stack;
}

/* What follows the trailer. */
static OpfCursor find_mappings(OpfImport *import, Words words)
{
  const guint8 *start = words.data.at;
  Record record;

  for (; next_record(&words, &record); start = words.data.at)
    if (record.count == 0)
      opf_import_damaged_at(import, start, OPF_MESSAGE("gperftools-count"));
  if (words.data.failed)
    opf_import_damaged_at(import, start, OPF_MESSAGE("breaks-off"));
  return words.data;
}

OpfProfile *opf_gperftools_read(OpfImport *import, GError **error)
{
  OpfBuilder *builder = import->builder;
  Words words;
  Record record;

  read_header(import->data, import->size, &words);
  g_autoptr(GStringChunk) paths = g_string_chunk_new(OPF_KIB);
  g_autoptr(GArray) mappings = read_mappings(find_mappings(import, words), paths);
  g_auto(OpfNaming) naming = opf_naming(import);
  OpfEvent time = {"cpu", OPF_UNIT_NANOSECONDS, words.period * OPF_NS_PER_US};
  OpfEventId time_id = opf_builder_add(builder, OPF_TABLE_EVENTS, &time);
  OpfEventId count_id = opf_builder_event(builder, "samples", "count");

  while (next_record(&words, &record)) {
    if (record.count == 0)
      continue;
    if (opf_cursor_left(&record.addresses.data) / words.word_size > OPF_MAX_STACK_DEPTH) {
      opf_import_refuse_depth(error);
      return NULL;
    }
    OpfSample sample = {0,
                        (double)record.count,
                        add_stack(&naming, mappings, record.addresses),
                        OPF_NONE,
                        (guint32)MIN(record.count, G_MAXUINT32),
                        OPF_NO_CPU};
    opf_builder_add_sample(builder, count_id, &sample);
    sample.weight *= (double)time.period;
    opf_builder_add_sample(builder, time_id, &sample);
    if (!opf_import_advance(import, words.data.at, error))
      return NULL;
  }
  if (mappings->len > 0)
    opf_import_add_program(import, OPF_NONE, g_array_index(mappings, OpfPprofMapping, 0).path);
  return opf_naming_run(import, naming.namer, error) ? opf_import_finish(import, error) : NULL;
}
