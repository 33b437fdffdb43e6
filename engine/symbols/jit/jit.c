#include "symbols/jit/jit.h"

#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "symbols/jit/code.h"
#include "symbols/namer.h"

#define REMEMBERED_BYTES 64

typedef struct {
  char *root, *path;
  guint64 not_before;
  gboolean (*read)(OpfJitCode *code, OpfCursor *bytes, guint64 time);
  OpfJitCode code;

  int fd; /* kept open, as the root vanishes with its process */
  guint64 offset, size_seen;
  gint64 modified_seen;
  GBytes *tail; /* the bytes before `offset`, which change if the file is written anew */
  gboolean is_damaged;
} Source;

/* Where the name of an address comes from. */
typedef struct {
  const Source *source; /* or NULL */
  guint32 piece;
} Origin;

typedef struct {
  guint64 address, time;
  Origin origin;
  OpfFrameId frame;
} Sighting;

struct OpfJit {
  OpfBuilder *builder;
  OpfModuleId module;
  Source dump, map;
  guint64 last_refresh;
  OpfColumn sightings;
  OpfIdMap latest;   /* from addresses to `sightings` */
  GArray *unsettled; /* the sightings that what is still to be read may rename */
};

OpfJit *opf_jit_new(OpfBuilder *builder, OpfModuleId module)
{
  OpfJit *jit = g_new0(OpfJit, 1);
  jit->builder = builder;
  jit->module = module;
  jit->dump = (Source){.read = opf_jit_code_read_dump, .fd = -1};
  jit->map = (Source){.read = opf_jit_code_read_map, .fd = -1};
  jit->unsettled = g_array_new(FALSE, FALSE, sizeof(guint32));
  return jit;
}

static void clear_source(Source *source)
{
  if (source->fd >= 0)
    close(source->fd);
  opf_jit_code_clear(&source->code);
  g_clear_pointer(&source->tail, g_bytes_unref);
  g_free(source->root);
  g_free(source->path);
}

void opf_jit_free(OpfJit *jit)
{
  clear_source(&jit->dump);
  clear_source(&jit->map);
  opf_column_clear(&jit->sightings);
  opf_id_map_clear(&jit->latest);
  g_array_unref(jit->unsettled);
  g_free(jit);
}

static void follow(Source *source, const char *root, const char *path, guint64 not_before)
{
  if (source->path)
    return;
  source->root = g_strdup(root);
  source->path = g_strdup(path);
  source->not_before = not_before;
}

void opf_jit_follow_map(OpfJit *jit, const char *root, guint32 pid, guint64 not_before)
{
  g_autofree char *path = g_strdup_printf(OPF_JIT_MAP_FORMAT, pid);
  follow(&jit->map, root, path, not_before);
}

gboolean opf_jit_is_dump_path(const char *path)
{
  const char *slash = strrchr(path, '/');
  return slash && g_str_has_prefix(slash, "/jit-") && g_str_has_suffix(slash, ".dump");
}

void opf_jit_follow_dump(OpfJit *jit, const char *root, const char *path)
{
  follow(&jit->dump, root, path, 0);
}

static gboolean has_changed(Source *source)
{
  struct stat status;

  if (source->fd >= 0 && fstat(source->fd, &status) == 0 && status.st_nlink == 0 &&
      (guint64)status.st_size == source->size_seen) {
    close(source->fd);
    source->fd = -1;
  }
  if (source->fd < 0 && source->path)
    source->fd = opf_open_regular(source->root, source->path, &status, NULL);
  if (source->fd < 0 || (guint64)status.st_mtime < source->not_before)
    return FALSE;

  gint64 modified = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
  gboolean changed =
      (guint64)status.st_size != source->size_seen || modified != source->modified_seen;
  source->size_seen = (guint64)status.st_size;
  source->modified_seen = modified;
  return changed;
}

static GBytes *read_tail(const Source *source)
{
  gsize size = MIN(source->offset, REMEMBERED_BYTES);
  return opf_read_at(source->fd, source->offset - size, size);
}

/* Java writes its whole map anew each time. */
static void rewind_if_rewritten(Source *source)
{
  g_autoptr(GBytes) tail = read_tail(source);
  if (source->tail && !g_bytes_equal(tail, source->tail)) {
    source->offset = 0;
    source->code.has_header = FALSE;
  }
}

static gboolean read_news(Source *source, guint64 time)
{
  gsize n_pieces = source->code.pieces.length, used = 1;
  if (!has_changed(source))
    return FALSE;

  rewind_if_rewritten(source);
  while (used > 0 && source->offset < source->size_seen) {
    g_autoptr(GBytes) bytes =
        opf_read_at(source->fd, source->offset,
                    MIN(source->size_seen - source->offset, OPF_MAX_SYMBOL_LIST_BYTES));
    OpfCursor cursor = opf_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    source->is_damaged |= !source->read(&source->code, &cursor, time);
    used = g_bytes_get_size(bytes) - opf_cursor_left(&cursor);
    source->offset += used;
  }
  g_clear_pointer(&source->tail, g_bytes_unref);
  source->tail = read_tail(source);
  return source->code.pieces.length > n_pieces;
}

static const OpfJitPiece *piece_of(Origin origin)
{
  return (const OpfJitPiece *)origin.source->code.pieces.data + origin.piece;
}

/* A jitdump has times and lines, so it comes first. */
static Origin find_origin(const OpfJit *jit, guint64 address, guint64 time)
{
  Origin origin = {&jit->dump, opf_jit_code_find(&jit->dump.code, address, time)};
  if (origin.piece == OPF_NONE)
    origin = (Origin){&jit->map, opf_jit_code_find(&jit->map.code, address, time)};
  return origin.piece == OPF_NONE ? (Origin){NULL, OPF_NONE} : origin;
}

static gboolean origins_equal(Origin a, Origin b)
{
  return a.source == b.source && a.piece == b.piece;
}

static OpfLocationId locate(OpfJit *jit, Origin origin, guint64 address)
{
  if (!origin.source)
    return opf_builder_unknown_location(jit->builder, jit->module);

  const OpfJitPiece *piece = piece_of(origin);
  const OpfJitLine *line = opf_jit_code_line(&origin.source->code, piece, address);
  OpfFunction function = {piece->name + opf_jit_v8_prefix(piece->name), jit->module, OPF_NONE, 0,
                          0};
  OpfLocation location = {opf_builder_add(jit->builder, OPF_TABLE_FUNCTIONS, &function), OPF_NONE,
                          0, OPF_NONE};
  if (line) {
    location.file = opf_builder_file(jit->builder, jit->module, line->file);
    location.line = line->line;
  }
  return opf_builder_add(jit->builder, OPF_TABLE_LOCATIONS, &location);
}

/* Files are written in order of time, so nothing that follows a later piece can matter. */
static gboolean is_settled(const OpfJit *jit, const Sighting *sighting)
{
  const Source *source = jit->dump.path ? &jit->dump : &jit->map;
  gsize n_pieces = source->code.pieces.length;
  return sighting->origin.source && n_pieces > 0 &&
         piece_of((Origin){source, (guint32)n_pieces - 1})->time > sighting->time;
}

static void rename_unsettled(OpfJit *jit)
{
  for (guint i = jit->unsettled->len; i-- > 0;) {
    Sighting *sighting =
        (Sighting *)jit->sightings.data + g_array_index(jit->unsettled, guint32, i);
    Origin origin = find_origin(jit, sighting->address, sighting->time);

    if (!origins_equal(origin, sighting->origin)) {
      OpfFrame frame = {sighting->address, jit->module, locate(jit, origin, sighting->address)};
      opf_builder_set(jit->builder, OPF_TABLE_FRAMES, sighting->frame, &frame);
      sighting->origin = origin;
    }
    if (is_settled(jit, sighting))
      g_array_remove_index_fast(jit->unsettled, i);
  }
}

static void describe_module(OpfJit *jit, const Source *source)
{
  OpfModule row = *(const OpfModule *)opf_builder_row(jit->builder, OPF_TABLE_MODULES, jit->module);
  guint32 flags = row.flags | OPF_MODULE_EXAMINED;

  if (source->code.pieces.length > 0 && !(flags & OPF_MODULE_HAS_SYMBOLS)) {
    flags |= OPF_MODULE_HAS_SYMBOLS;
    row.symbols_path = source->path;
  }
  if (source->code.lines.length > 0 && !(flags & OPF_MODULE_HAS_LINES)) {
    flags |= OPF_MODULE_HAS_LINES;
    row.lines_path = source->path;
  }
  if (flags != row.flags) {
    row.flags = flags;
    opf_builder_set(jit->builder, OPF_TABLE_MODULES, jit->module, &row);
  }
}

static gboolean refresh_source(OpfJit *jit, Source *source)
{
  gboolean was_damaged = source->is_damaged;
  gboolean grew = read_news(source, jit->last_refresh);

  describe_module(jit, source);
  if (source->is_damaged && !was_damaged) {
    g_autofree char *shown = g_filename_display_name(source->path);
    opf_builder_warn(jit->builder, source->path, "bad-symbols/jit %s", shown);
  }
  return grew;
}

void opf_jit_refresh(OpfJit *jit, guint64 now)
{
  gboolean grew = refresh_source(jit, &jit->dump);
  if (refresh_source(jit, &jit->map) || grew)
    rename_unsettled(jit);
  jit->last_refresh = now;
}

OpfFrameId opf_jit_frame(OpfJit *jit, guint64 address, guint64 time)
{
  Sighting sighting = {address, time, find_origin(jit, address, time), OPF_NONE};
  guint32 index = opf_id_map_get(&jit->latest, address);
  const Sighting *known = index == OPF_NONE ? NULL : (const Sighting *)jit->sightings.data + index;

  if (known && origins_equal(known->origin, sighting.origin))
    return known->frame;

  OpfFrame frame = {address, jit->module, locate(jit, sighting.origin, address)};
  sighting.frame = opf_builder_append(jit->builder, OPF_TABLE_FRAMES, &frame);
  index = (guint32)jit->sightings.length;
  OPF_COLUMN_PUSH(&jit->sightings, Sighting, sighting);
  opf_id_map_set(&jit->latest, address, index);
  if (!is_settled(jit, &sighting))
    g_array_append_val(jit->unsettled, index);
  return sighting.frame;
}
