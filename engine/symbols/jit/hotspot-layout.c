#include "symbols/jit/hotspot-layout.h"

#define MOST_ENTRIES 4096
#define LONGEST_NUMBER 5
#define LEAST_CONTINUED 192
/* From this version on, a packed number has no byte of zero. */
#define FIRST_WITHOUT_ZEROS 20

typedef struct {
  guint64 type, field, field_type;
  guint32 is_static;
  guint64 offset, address;
} FieldEntry;

typedef struct {
  guint64 type, parent;
  guint32 is_oop, is_integer, is_unsigned;
  guint64 size;
} TypeEntry;

static const struct {
  gsize place;
  const char *name, *other_name;
  gboolean is_needed;
} wanted[] = {
#define NEEDED(member, name, other_name)                                                           \
  {offsetof(OpfHotspotLayout, member), name, other_name, TRUE},
#define OPTIONAL(member, name, other_name) {offsetof(OpfHotspotLayout, member), name, other_name},
    OPF_HOTSPOT_FIELDS(NEEDED, OPTIONAL)};

static void note(OpfHotspotLayout *layout, const char *name, guint64 value)
{
  for (gsize i = 0; *name && i < G_N_ELEMENTS(wanted); i++)
    if (g_str_equal(name, wanted[i].name) || g_str_equal(name, wanted[i].other_name))
      G_STRUCT_MEMBER(guint64, layout, wanted[i].place) = value;
}

gboolean opf_hotspot_layout_read(OpfHotspotLayout *layout, OpfRemote *remote, guint64 structs,
                                 guint64 types)
{
  FieldEntry field;
  TypeEntry type;

  memset(layout, 0xff, sizeof *layout);
  structs = opf_remote_word(remote, structs);
  for (guint i = 0; i < MOST_ENTRIES; i++, structs += sizeof field) {
    if (opf_remote_read(remote, structs, &field, sizeof field) != sizeof field || !field.type)
      break;
    g_autofree char *type_name = opf_remote_string(remote, field.type);
    g_autofree char *field_name = opf_remote_string(remote, field.field);
    g_autofree char *name = g_strconcat(type_name, "::", field_name, NULL);
    note(layout, name, field.is_static ? field.address : field.offset);
  }
  types = opf_remote_word(remote, types);
  for (guint i = 0; i < MOST_ENTRIES; i++, types += sizeof type) {
    if (opf_remote_read(remote, types, &type, sizeof type) != sizeof type || !type.type)
      break;
    g_autofree char *name = opf_remote_string(remote, type.type);
    note(layout, name, type.size);
  }
  for (gsize i = 0; i < G_N_ELEMENTS(wanted); i++)
    if (wanted[i].is_needed &&
        G_STRUCT_MEMBER(guint64, layout, wanted[i].place) == OPF_HOTSPOT_ABSENT)
      return FALSE;
  layout->major = (guint32)opf_remote_number(remote, layout->version, sizeof(guint32));
  return layout->major != 0;
}

guint32 opf_hotspot_unpack(const OpfHotspotLayout *layout, OpfCursor *cursor)
{
  guint32 sum = 0, excluded = layout->major >= FIRST_WITHOUT_ZEROS;

  for (guint i = 0; i < LONGEST_NUMBER; i++) {
    guint32 byte = opf_cursor_u8(cursor);
    sum += (byte - excluded) << (6 * i);
    if (byte < LEAST_CONTINUED)
      break;
  }
  return sum;
}
