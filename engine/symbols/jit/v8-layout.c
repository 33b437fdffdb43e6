#include "symbols/jit/v8-layout.h"

#include "base/limits.h"
#include "symbols/elf/sections.h"

#define PREFIX "v8dbg_"
#define TELLTALE PREFIX "SmiTag"
/* This spares nearly all files a search: V8 exports far more names. */
#define LEAST_NAMES_BYTES (512 * OPF_KIB)

static const struct {
  gsize place;
  const char *name, *other_name;
  gboolean is_needed;
} wanted[] = {
#define NEEDED(member, name, other_name) {offsetof(OpfV8Layout, member), name, other_name, TRUE},
#define OPTIONAL(member, name, other_name) {offsetof(OpfV8Layout, member), name, other_name},
    OPF_V8_CONSTANTS(NEEDED, OPTIONAL)};

gboolean opf_binary_holds_v8(const OpfBinary *binary)
{
  const OpfSection *names = opf_binary_section(binary, ".dynstr");
  return names && names->size >= LEAST_NAMES_BYTES &&
         memmem(names->data, names->size, TELLTALE, sizeof TELLTALE);
}

/* A field's symbol ends in its type, which changes often. */
static gboolean is_named(const char *symbol, const char *name)
{
  return g_str_has_suffix(name, "__") ? g_str_has_prefix(symbol, name) : g_str_equal(symbol, name);
}

static void note(OpfV8Layout *layout, const OpfBinary *binary, const char *name, guint64 address)
{
  gsize size = 0;
  const guint8 *bytes = opf_binary_bytes_at(binary, address, &size);
  gint32 value = 0;

  if (bytes && size >= sizeof value)
    memcpy(&value, bytes, sizeof value);
  for (gsize i = 0; *name && i < G_N_ELEMENTS(wanted); i++)
    if (is_named(name, wanted[i].name) || is_named(name, wanted[i].other_name))
      G_STRUCT_MEMBER(gint64, layout, wanted[i].place) = value;
}

gboolean opf_v8_layout_read(OpfV8Layout *layout, const OpfBinary *binary)
{
  const OpfSection *symbols = opf_binary_section(binary, ".dynsym");
  const OpfSection *names = opf_binary_section(binary, ".dynstr");
  Elf64_Sym symbol;

  for (gsize i = 0; i < G_N_ELEMENTS(wanted); i++)
    G_STRUCT_MEMBER(gint64, layout, wanted[i].place) = OPF_V8_ABSENT;
  for (gsize i = 0; symbols && names && i < symbols->size / sizeof symbol; i++) {
    memcpy(&symbol, symbols->data + i * sizeof symbol, sizeof symbol);
    const char *name = opf_section_string(names, symbol.st_name);
    if (name && g_str_has_prefix(name, PREFIX))
      note(layout, binary, name + strlen(PREFIX), symbol.st_value);
  }
  for (gsize i = 0; i < G_N_ELEMENTS(wanted); i++)
    if (wanted[i].is_needed && G_STRUCT_MEMBER(gint64, layout, wanted[i].place) == OPF_V8_ABSENT)
      return FALSE;
  /* Node 18 has the same list as Node 20, and does not export its indexes. */
  if (layout->type_instructions == OPF_V8_ABSENT && layout->optimized_shared == OPF_V8_ABSENT) {
    layout->optimized_literals = 2;
    layout->optimized_shared = 6;
    layout->optimized_inlinings = 7;
  }
  return layout->tagged_size == sizeof(guint64);
}
