#include "symbols/jit/v8-heap.h"

#include "base/limits.h"
#include "model/own-code.h"

#define WORD ((gint64)8)
#define ARRAY_LENGTH 8
#define ARRAY_ITEMS 16

/* Strings have the lowest types, whose bits tell their form. */
#define STRING_TYPES 0x80
#define STRING_FORM 7
#define STRING_IS_NARROW 8
#define STRING_LENGTH 12
#define STRING_FIRST 16
#define STRING_SECOND 24
#define DEEPEST_STRING 16
/* A young object is moved at most this many times before it is old. */
#define MOST_MOVES 2

enum {
  FORM_PLAIN,
  FORM_JOINED,
  FORM_EXTERNAL,
  FORM_SLICE,
  FORM_ALIAS = 5
};

/* From so many variables on, a scope has a table in place of their names. */
#define MANY_LOCALS 75
/* Older scopes have their position after the names, newer ones in this slot. */
#define SCOPE_POSITION 3
#define SCOPE_TAIL_SLOTS 8

enum {
  LINE_STARTS
};

guint64 opf_v8_field(const OpfV8Heap *heap, guint64 object, gint64 offset)
{
  return opf_v8_is_object(object) ? opf_remote_word(heap->remote, object - 1 + (guint64)offset) : 0;
}

static gint64 type_in_map(const OpfV8Heap *heap, guint64 map)
{
  return opf_v8_is_object(map) ? (guint16)opf_v8_field(heap, map, heap->layout.map_type) : -1;
}

gint64 opf_v8_type(const OpfV8Heap *heap, guint64 object)
{
  return type_in_map(heap, opf_v8_field(heap, object, 0));
}

GBytes *opf_v8_array(const OpfV8Heap *heap, guint64 array, gsize item_size)
{
  guint64 length = opf_v8_field(heap, array, ARRAY_LENGTH);
  return opf_remote_bytes(heap->remote, array - 1 + ARRAY_ITEMS,
                          opf_v8_is_integer(length) ? (length >> 32) * item_size : 0);
}

static gboolean is_string(gint64 type)
{
  return type >= 0 && type < STRING_TYPES;
}

static void append_units(const OpfV8Heap *heap, GArray *units, guint64 address, gsize length,
                         gboolean is_narrow)
{
  g_autoptr(GBytes) bytes = opf_remote_bytes(heap->remote, address, length * (is_narrow ? 1 : 2));
  gsize size, old_length = units->len;
  const guint8 *data = g_bytes_get_data(bytes, &size);

  if (size > 0 && !is_narrow) {
    g_array_append_vals(units, data, (guint)length);
    return;
  }
  g_array_set_size(units, (guint)(old_length + size));
  for (gsize i = 0; i < size; i++)
    g_array_index(units, gunichar2, old_length + i) = data[i];
}

/* A collection first moves an object, leaving the new address in the place of its map, and only
 * later mends what refers to it. That can happen at any moment, so the map is read only once. */
static gint64 follow_to_type(const OpfV8Heap *heap, guint64 *object)
{
  guint64 map = opf_v8_field(heap, *object, 0);

  for (guint i = 0; i < MOST_MOVES && opf_v8_is_object(map + 1); i++) {
    *object = map + 1;
    map = opf_v8_field(heap, *object, 0);
  }
  return type_in_map(heap, map);
}

/* Appends up to `most` of a string's UTF-16 units, from the one at `from`. */
/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static void append_string(const OpfV8Heap *heap, GArray *units, guint64 string, guint64 from,
                          gsize most, guint depth)
{
  gint64 type = depth < DEEPEST_STRING && most > 0 ? follow_to_type(heap, &string) : -1;

  if (!is_string(type))
    return;
  guint64 whole = opf_remote_number(heap->remote, string - 1 + STRING_LENGTH, sizeof(guint32));
  gsize length = MIN(whole - MIN(from, whole), most), old_length = units->len;
  gboolean is_narrow = (type & STRING_IS_NARROW) != 0;
  guint64 skipped = from * (is_narrow ? 1 : 2);
  guint64 first = opf_v8_field(heap, string, STRING_FIRST);
  guint64 second = opf_v8_field(heap, string, STRING_SECOND);

  switch (type & STRING_FORM) {
  case FORM_PLAIN:
    append_units(heap, units, string - 1 + STRING_FIRST + skipped, length, is_narrow);
    break;
  case FORM_EXTERNAL:
    append_units(heap, units, second + skipped, length, is_narrow);
    break;
  case FORM_JOINED:
    /* Only slices begin in the middle, and they are of strings in one piece. */
    append_string(heap, units, first, from, length, depth + 1);
    append_string(heap, units, second, 0, length - (units->len - old_length), depth + 1);
    break;
  case FORM_SLICE:
    append_string(heap, units, first, from + (second >> 32), length, depth + 1);
    break;
  case FORM_ALIAS:
    append_string(heap, units, first, from, length, depth + 1);
    break;
  default:
    break;
  }
}

static GArray *read_units(const OpfV8Heap *heap, guint64 string, gsize most)
{
  GArray *units = g_array_new(TRUE, FALSE, sizeof(gunichar2));
  append_string(heap, units, string, 0, most, 0);
  return units;
}

/* The string in an object's field. It is read again if a collection has moved it meanwhile, as its
 * old place may then be in other use. Returns NULL if no reading succeeds. */
static GArray *read_field(const OpfV8Heap *heap, guint64 object, gint64 offset, gsize most)
{
  for (guint i = 0; i <= MOST_MOVES; i++) {
    guint64 string = opf_v8_field(heap, object, offset);
    g_autoptr(GArray) units = read_units(heap, string, most);

    if (string && opf_v8_field(heap, object, offset) == string)
      return g_steal_pointer(&units);
  }
  return NULL;
}

static char *encode(const GArray *units)
{
  return g_utf16_to_utf8((const gunichar2 *)units->data, units->len, NULL, NULL, NULL)
             ?: g_strdup("");
}

static char *read_name(const OpfV8Heap *heap, guint64 string)
{
  g_autoptr(GArray) units = read_units(heap, string, OPF_MAX_VM_NAME_LENGTH);
  return encode(units);
}

/* The module of an installed file is its package, and that of Node's own files is "node:". */
static char *module_of(const char *path)
{
  static const char folder[] = "/node_modules/";
  const char *found = g_strrstr(path, folder);

  if (g_str_has_prefix(path, "node:"))
    return g_strdup("node:");
  if (!found)
    return g_strdup(path);
  const char *package = found + strlen(folder), *end = strchrnul(package, '/');
  if (*package == '@' && *end)
    end = strchrnul(end + 1, '/');
  return g_strndup(path, (gsize)(end - path));
}

static OpfFileId add_file(const OpfV8Heap *heap, const char *name, const GArray *source)
{
  g_autofree char *path =
      g_filename_from_uri(name, NULL, NULL) ?: g_strdup(*name ? name : "[eval]");
  g_autofree char *module = module_of(path);
  gboolean is_own = g_path_is_absolute(path) && opf_source_path_is_own(path);
  g_autofree char *text = is_own && heap->keeps_source ? encode(source) : NULL;
  g_autoptr(GBytes) bytes = text && *text && strlen(text) <= OPF_MAX_SOURCE_BYTES
                                ? g_bytes_new(text, strlen(text))
                                : NULL;

  return opf_vm_add_file(heap->builder, module,
                         (OpfFile){path, .flags = is_own ? OPF_FILE_OWN : 0, .text = bytes});
}

static GBytes *find_line_starts(const GArray *source)
{
  GByteArray *starts = g_byte_array_new();

  for (guint32 at = 0; at < source->len; at++)
    if (at == 0 || g_array_index(source, gunichar2, at - 1) == '\n')
      g_byte_array_append(starts, (const guint8 *)&at, sizeof at);
  return g_byte_array_free_to_bytes(starts);
}

static const OpfPiece *find_script(OpfV8Heap *heap, guint64 script)
{
  const OpfV8Layout *layout = &heap->layout;
  const OpfPiece *known = opf_pieces_find(heap->scripts, script);

  if (known || opf_v8_type(heap, script) != layout->type_script)
    return known;
  g_autoptr(GArray) path = read_field(heap, script, layout->script_name, OPF_MAX_VM_NAME_LENGTH);
  g_autoptr(GArray) source = read_field(heap, script, layout->script_source, OPF_MAX_SOURCE_BYTES);
  if (!path || !source || path->len + source->len == 0)
    return NULL;
  g_autofree char *name = encode(path);
  return opf_pieces_add(heap->scripts,
                        &(OpfPiece){.start = script,
                                    .row = add_file(heap, name, source),
                                    .tables = {[LINE_STARTS] = find_line_starts(source)},
                                    .stamp_address = script - 1 + (guint64)layout->script_source,
                                    .stamp_size = 2 * WORD});
}

static guint32 line_at(const OpfPiece *script, gint64 position)
{
  gsize size = 0;
  const guint32 *starts = script ? g_bytes_get_data(script->tables[LINE_STARTS], &size) : NULL;
  gsize low = 0, high = size / sizeof *starts;

  while (low < high) {
    gsize middle = low + (high - low) / 2;
    if (starts[middle] <= position)
      low = middle + 1;
    else
      high = middle;
  }
  return (guint32)low;
}

static guint64 scope_slot(const OpfV8Heap *heap, guint64 scope, gint64 index)
{
  return opf_v8_field(heap, scope, (1 + index) * WORD);
}

/* After a scope's variables come its function's name, the name that V8 has inferred for it, and
 * where it begins and ends. Each may be missing. */
static char *read_scope(const OpfV8Heap *heap, guint64 scope, gint64 *position)
{
  const OpfV8Layout *layout = &heap->layout;
  gint64 n_locals = (gint64)(scope_slot(heap, scope, layout->scope_n_locals) >> 32);
  gint64 tail = layout->scope_locals + n_locals + (n_locals < MANY_LOCALS ? n_locals : 1);
  gboolean has_fixed_position = layout->scope_locals > SCOPE_POSITION;
  char *name = g_strdup("");
  gint64 last_number = -1;

  *position = has_fixed_position ? (gint64)(scope_slot(heap, scope, SCOPE_POSITION) >> 32) : -1;
  for (gint64 index = tail; index < tail + SCOPE_TAIL_SLOTS; index++) {
    guint64 word = scope_slot(heap, scope, index);

    if (opf_v8_is_integer(word)) {
      gint64 number = (gint32)(word >> 32);
      if (!has_fixed_position && last_number >= 0 && number > last_number)
        *position = last_number;
      last_number = number;
      continue;
    }
    last_number = -1;
    if (!is_string(opf_v8_type(heap, word))) {
      if (*position >= 0)
        break;
    } else if (!*name) {
      g_free(name);
      name = read_name(heap, word);
    }
  }
  return name;
}

static const OpfPiece *find_function(OpfV8Heap *heap, guint64 shared)
{
  const OpfV8Layout *layout = &heap->layout;
  const OpfPiece *known = opf_pieces_find(heap->functions, shared);

  if (known || opf_v8_type(heap, shared) != layout->type_shared)
    return known;
  guint64 owner = opf_v8_field(heap, shared, layout->shared_script);
  guint64 scope = opf_v8_field(heap, shared, layout->shared_name);
  gint64 position = -1;
  g_autofree char *name = opf_v8_type(heap, scope) == layout->type_scope
                              ? read_scope(heap, scope, &position)
                              : read_name(heap, scope);
  const OpfPiece *script = find_script(heap, owner);

  if (!script)
    return NULL;
  guint32 line = line_at(script, position);
  g_autofree char *anonymous = g_strdup_printf(line > 0 ? "(anonymous:%u)" : "(anonymous)", line);
  return opf_pieces_add(heap->functions,
                        &(OpfPiece){.start = shared,
                                    .owner = owner,
                                    .row = opf_vm_add_function(
                                        heap->builder, *name ? name : anonymous, script->row, line),
                                    .stamp_address = shared - 1 + (guint64)layout->shared_name,
                                    .stamp_size = 3 * WORD});
}

OpfVmPlace opf_v8_place(OpfV8Heap *heap, guint64 shared, gint64 position)
{
  const OpfPiece *function = find_function(heap, shared);

  if (!function)
    return (OpfVmPlace){OPF_NONE};
  return (OpfVmPlace){function->row,
                      position < 0 ? 0 : line_at(find_script(heap, function->owner), position)};
}
