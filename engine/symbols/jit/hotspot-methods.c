#include "symbols/jit/hotspot-methods.h"

#include "base/limits.h"
#include "symbols/jit/rows.h"

#define HAS_LINES 1
#define LONG_STEP 0xff
#define LONGEST_LINE_TABLE (64 * OPF_KIB)

enum {
  LINES
};

static char *read_symbol(const OpfHotspotMethods *methods, guint64 symbol)
{
  const OpfHotspotLayout *layout = methods->layout;
  gsize length = opf_remote_number(methods->remote, symbol + layout->symbol_length, 2);
  char text[OPF_MAX_VM_NAME_LENGTH + 1];

  text[opf_remote_read(methods->remote, symbol + layout->symbol_body, text,
                       MIN(length, OPF_MAX_VM_NAME_LENGTH))] = '\0';
  return g_utf8_make_valid(text, -1);
}

/* The constant whose index is at `place`. */
static char *read_constant(const OpfHotspotMethods *methods, guint64 pool, guint64 place)
{
  guint64 index = opf_remote_number(methods->remote, place, 2);
  guint64 slot = pool + methods->layout->pool_size + index * sizeof(guint64);
  return index ? read_symbol(methods, opf_remote_word(methods->remote, slot)) : g_strdup("");
}

/* Appends "(int, String[])" for "(I[Ljava/lang/String;)V". */
static void append_parameters(GString *name, const char *signature)
{
  static const char letters[] = "BCDFIJSZ";
  static const char *const types[] = {"byte", "char", "double", "float",
                                      "int",  "long", "short",  "boolean"};

  g_string_append_c(name, '(');
  for (const char *at = signature + 1; *at && *at != ')'; at++) {
    gsize n_dimensions = strspn(at, "[");

    g_string_append(name, at > signature + 1 ? ", " : "");
    at += n_dimensions;
    const char *end = *at == 'L' ? strchr(at, ';') : NULL;
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (end) {
      const char *start = (const char *)memrchr(at, '/', (gsize)(end - at)) ?: at;
      g_string_append_len(name, start + 1, end - start - 1);
      at = end;
    } else if (letter) {
      g_string_append(name, types[letter - letters]);
    } else {
      break;
    }
    while (n_dimensions-- > 0)
      g_string_append(name, "[]");
  }
  g_string_append_c(name, ')');
}

/* A hidden class, such as a lambda's, ends in an address that differs from run to run. */
static void drop_address(char *class_name)
{
  char *address = g_strrstr(class_name, "0x0");

  if (address && address > class_name && (address[-1] == '+' || address[-1] == '/'))
    address[-1] = '\0';
}

static OpfFunctionId add_function(const OpfHotspotMethods *methods, guint64 fixed, guint32 line)
{
  const OpfHotspotLayout *layout = methods->layout;
  guint64 pool = opf_remote_word(methods->remote, fixed + layout->constants);
  guint64 holder = opf_remote_word(methods->remote, pool + layout->pool_holder);
  g_autofree char *class_name =
      read_symbol(methods, opf_remote_word(methods->remote, holder + layout->class_name));
  g_autofree char *file_name = read_constant(methods, pool,
                                             layout->pool_file_index != OPF_HOTSPOT_ABSENT
                                                 ? pool + layout->pool_file_index
                                                 : holder + layout->class_file_index);
  g_autofree char *name = read_constant(methods, pool, fixed + layout->name_index);
  g_autofree char *signature = read_constant(methods, pool, fixed + layout->signature_index);

  if (!*class_name || !*name || *signature != '(')
    return OPF_NONE;
  drop_address(class_name);
  OpfFileId file = opf_java_sources_file(methods->sources, class_name, file_name);
  g_autoptr(GString) whole = g_string_new(g_strdelimit(class_name, "/", '.'));
  g_string_append_printf(whole, ".%s", name);
  append_parameters(whole, signature);
  return opf_vm_add_function(methods->builder, whole->str, file, line);
}

OpfPiece *opf_hotspot_method(OpfHotspotMethods *methods, guint64 address)
{
  const OpfHotspotLayout *layout = methods->layout;
  OpfRemote *remote = methods->remote;
  OpfPiece *known = opf_pieces_find(methods->known, address);

  if (known || address % sizeof address != 0)
    return known;
  guint64 fixed = opf_remote_word(remote, address + layout->const_method);
  if (!fixed)
    return NULL;
  OpfPiece method = {.start = address,
                     .code = fixed + layout->const_size,
                     .code_size = (guint32)opf_remote_number(remote, fixed + layout->code_size, 2),
                     .stamp_address = fixed + layout->constants,
                     .stamp_size = OPF_PIECE_STAMP_BYTES};
  guint64 end = fixed + opf_remote_number(remote, fixed + layout->whole_size, 4) * sizeof(guint64);
  guint64 lines = method.code + method.code_size;

  if (opf_remote_number(remote, fixed + layout->flags, 1) & HAS_LINES)
    method.tables[LINES] = opf_remote_bytes(remote, lines, MIN(end - lines, LONGEST_LINE_TABLE));
  method.row = add_function(methods, fixed, opf_hotspot_line(methods, &method, 0));
  if (method.row != OPF_NONE)
    return opf_pieces_add(methods->known, &method);
  g_clear_pointer(&method.tables[LINES], g_bytes_unref);
  return NULL;
}

static guint32 unpack_signed(const OpfHotspotLayout *layout, OpfCursor *cursor)
{
  guint32 number = opf_hotspot_unpack(layout, cursor);
  return number >> 1 ^ -(number & 1);
}

guint32 opf_hotspot_line(const OpfHotspotMethods *methods, const OpfPiece *method, guint32 index)
{
  OpfCursor table = opf_bytes_cursor(method->tables[LINES]);
  guint32 at = 0, line = 0, best_at = 0, best_line = 0;

  for (guint8 step; (step = opf_cursor_u8(&table)) != 0;) {
    at += step == LONG_STEP ? unpack_signed(methods->layout, &table) : step >> 3U;
    line += step == LONG_STEP ? unpack_signed(methods->layout, &table) : step & 7U;
    if (at <= index && at >= best_at) {
      best_at = at;
      best_line = line;
    }
  }
  return best_line;
}
