#include "symbols/jit/code.h"

#include "base/limits.h"

/* A piece lies in at most two buckets of the smallest level whose buckets are as large as it is. */
#define N_LEVELS 13
#define BUCKET_BITS(level) (8 + 2 * (level))

#define DUMP_MAGIC 0x4a695444
#define DUMP_HEADER_BYTES 40
#define DUMP_RECORD_HEADER_BYTES 16
#define DUMP_FLAG_OWN_CLOCK 1
/* V8 counts in the ELF header that `perf inject` would put before the code. */
#define V8_LINE_SHIFT 0x40

enum {
  RECORD_LOAD,
  RECORD_MOVE,
  RECORD_LINES,
};

static OpfJitPiece *piece_at(const OpfJitCode *code, guint32 index)
{
  return (OpfJitPiece *)code->pieces.data + index;
}

static guint64 bucket_of(guint64 address, guint level)
{
  return address >> BUCKET_BITS(level) << 4 | level;
}

static const char *keep_string(OpfJitCode *code, const char *text)
{
  if (!code->strings)
    code->strings = g_string_chunk_new(64 * OPF_KIB);
  return g_string_chunk_insert_const(code->strings, text);
}

static void add_piece(OpfJitCode *code, OpfJitPiece piece)
{
  guint level = 0;
  while (level < N_LEVELS && piece.size > (guint64)1 << BUCKET_BITS(level))
    level++;
  if (level == N_LEVELS || piece.size == 0 || piece.start + piece.size < piece.start)
    return;

  guint64 buckets[] = {bucket_of(piece.start, level),
                       bucket_of(piece.start + piece.size - 1, level)};
  for (guint i = 0; i < (buckets[0] == buckets[1] ? 1 : 2); i++) {
    piece.earlier[i] = opf_id_map_get(&code->buckets, buckets[i]);
    opf_id_map_set(&code->buckets, buckets[i], (guint32)code->pieces.length);
  }
  code->levels |= 1U << level;
  OPF_COLUMN_PUSH(&code->pieces, OpfJitPiece, piece);
}

guint32 opf_jit_code_find(const OpfJitCode *code, guint64 address, guint64 time)
{
  guint32 found = OPF_NONE, to_come = OPF_NONE;

  for (guint32 levels = code->levels; levels != 0; levels &= levels - 1) {
    guint level = (guint)__builtin_ctz(levels);
    guint64 bucket = bucket_of(address, level);
    guint32 index = opf_id_map_get(&code->buckets, bucket);

    while (index != OPF_NONE && (found == OPF_NONE || index > found)) {
      const OpfJitPiece *piece = piece_at(code, index);
      if (address - piece->start < piece->size && piece->time <= time)
        found = index;
      else if (address - piece->start < piece->size)
        to_come = MIN(to_come, index);
      index = piece->earlier[bucket_of(piece->start, level) != bucket];
    }
  }
  return found != OPF_NONE ? found : to_come;
}

gsize opf_jit_v8_prefix(const char *name)
{
  static const char *const kinds[] = {
      "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
  for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
    gsize length = strlen(kinds[i]);
    if (strncmp(name, kinds[i], length) == 0) {
      length += strspn(name + length, "*~^+' ");
      return name[length] ? length : 0;
    }
  }
  return 0;
}

const OpfJitLine *opf_jit_code_line(const OpfJitCode *code, const OpfJitPiece *piece,
                                    guint64 address)
{
  const OpfJitLine *lines = code->lines.data;
  guint32 low = piece->first_line, high = low + piece->n_lines;
  guint64 offset = address - piece->start + (opf_jit_v8_prefix(piece->name) ? V8_LINE_SHIFT : 0);

  while (high - low > 1) {
    guint32 middle = low + (high - low) / 2;
    if (lines[middle].offset <= offset)
      low = middle;
    else
      high = middle;
  }
  return piece->n_lines > 0 ? &lines[low] : NULL;
}

/* "START SIZE NAME", in hexadecimal with or without "0x". The name may hold spaces. */
static gboolean read_map_line(OpfJitCode *code, char *line, guint64 time)
{
  char *size, *name;
  OpfJitPiece piece = {.start = g_ascii_strtoull(line, &size, 16), .time = time};

  piece.size = g_ascii_strtoull(size, &name, 16);
  if (size == line || name == size || !g_ascii_isspace(*name))
    return *g_strstrip(line) == '\0';
  piece.name = keep_string(code, g_strstrip(name));
  if (*piece.name)
    add_piece(code, piece);
  return TRUE;
}

gboolean opf_jit_code_read_map(OpfJitCode *code, OpfCursor *bytes, guint64 time)
{
  gboolean sound = TRUE;

  for (const guint8 *end; (end = memchr(bytes->at, '\n', opf_cursor_left(bytes)));) {
    gsize length = (gsize)(end - bytes->at) + 1;
    g_autofree char *line = g_strndup((const char *)opf_cursor_take(bytes, length), length);
    sound &= read_map_line(code, line, time);
  }
  return sound;
}

static gboolean is_file_name(const char *name)
{
  for (const char *at = name; *at; at++)
    if (g_ascii_iscntrl(*at))
      return FALSE;
  return *name && g_utf8_validate(name, -1, NULL);
}

/* Node 20 writes freed memory for file names, NULs and all. Such lines are dropped. */
static void read_lines(OpfJitCode *code, OpfCursor record)
{
  const char *file = "";

  code->lines.length = code->first_unclaimed_line;
  code->lines_address = opf_cursor_u64(&record);
  for (guint64 left = opf_cursor_u64(&record); left > 0 && !record.failed; left--) {
    guint64 offset = opf_cursor_u64(&record) - code->lines_address;
    guint32 line = opf_cursor_u32(&record);
    opf_cursor_u32(&record);
    const char *name = opf_cursor_string(&record);
    /* This byte stands for the file before. */
    file = strcmp(name, "\xff") == 0 ? file : name;
    record.failed |= offset > G_MAXUINT32 || !is_file_name(file);
    if (!record.failed)
      OPF_COLUMN_PUSH(&code->lines, OpfJitLine,
                      ((OpfJitLine){(guint32)offset, line, keep_string(code, file)}));
  }
  if (record.failed)
    code->lines.length = code->first_unclaimed_line;
}

static void read_load(OpfJitCode *code, OpfCursor *record, guint64 time)
{
  opf_cursor_take(record, 16);
  OpfJitPiece piece = {.start = opf_cursor_u64(record), .time = time};
  piece.size = opf_cursor_u64(record);
  opf_cursor_u64(record);
  piece.name = keep_string(code, opf_cursor_string(record));

  if (piece.start == code->lines_address) {
    piece.first_line = code->first_unclaimed_line;
    code->first_unclaimed_line = (guint32)code->lines.length;
    piece.n_lines = code->first_unclaimed_line - piece.first_line;
  }
  if (!record->failed && *piece.name)
    add_piece(code, piece);
}

static void read_move(OpfJitCode *code, OpfCursor *record, guint64 time)
{
  opf_cursor_take(record, 16);
  guint32 old = opf_jit_code_find(code, opf_cursor_u64(record), time);
  guint64 start = opf_cursor_u64(record);

  if (old != OPF_NONE && !record->failed) {
    OpfJitPiece piece = *piece_at(code, old);
    piece.start = start;
    piece.time = time;
    add_piece(code, piece);
  }
}

static gboolean read_dump_header(OpfJitCode *code, OpfCursor *bytes)
{
  OpfCursor header = *bytes;
  guint32 magic = opf_cursor_u32(&header);

  header.swapped = code->swapped = magic != DUMP_MAGIC;
  opf_cursor_u32(&header);
  guint32 size = opf_cursor_u32(&header);
  opf_cursor_take(&header, 20);
  code->has_own_clock = (opf_cursor_u64(&header) & DUMP_FLAG_OWN_CLOCK) != 0;
  code->has_header = (magic == DUMP_MAGIC || magic == GUINT32_SWAP_LE_BE(DUMP_MAGIC)) &&
                     size >= DUMP_HEADER_BYTES && opf_cursor_take(bytes, size);
  return code->has_header;
}

gboolean opf_jit_code_read_dump(OpfJitCode *code, OpfCursor *bytes, guint64 time)
{
  if (!code->has_header && opf_cursor_left(bytes) < DUMP_HEADER_BYTES)
    return TRUE;
  if (!code->has_header && !read_dump_header(code, bytes))
    return FALSE;

  bytes->swapped = code->swapped;
  while (opf_cursor_left(bytes) >= DUMP_RECORD_HEADER_BYTES) {
    OpfCursor ahead = *bytes;
    guint32 type = opf_cursor_u32(&ahead), size = opf_cursor_u32(&ahead);
    guint64 stamp = opf_cursor_u64(&ahead);
    if (size < DUMP_RECORD_HEADER_BYTES || size > OPF_MAX_SYMBOL_LIST_BYTES)
      return FALSE;
    OpfCursor record = opf_cursor_slice(&ahead, size - DUMP_RECORD_HEADER_BYTES);
    if (ahead.failed)
      break;

    *bytes = ahead;
    if (type == RECORD_LOAD)
      read_load(code, &record, code->has_own_clock ? time : stamp);
    else if (type == RECORD_MOVE)
      read_move(code, &record, code->has_own_clock ? time : stamp);
    else if (type == RECORD_LINES)
      read_lines(code, record);
    if (record.failed)
      return FALSE;
  }
  return TRUE;
}

void opf_jit_code_clear(OpfJitCode *code)
{
  opf_column_clear(&code->pieces);
  opf_column_clear(&code->lines);
  opf_id_map_clear(&code->buckets);
  g_clear_pointer(&code->strings, g_string_chunk_free);
}
