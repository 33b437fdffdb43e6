#include "symbols/elf/frame-index.h"

#include <dwarf.h>

#include "base/range-index.h"
#include "symbols/elf/sections.h"

typedef struct {
  OpfCursor bytes;
  guint64 address;
  guint address_size;
  gboolean is_debug_frame;
  gboolean is_open;
  OpfRangeIndex ranges; /* to offsets in `bytes`; empty where the linker's table serves */
} Section;

/* Shared by twins. It does not change once it is loaded. */
typedef struct {
  OpfLocator *locator;
  gsize is_loaded;
  GBytes *bytes;
  Section section;
} DebugFrame;

struct OpfFrameIndex {
  OpfBinary *binary;
  Section eh_frame;
  DebugFrame *debug_frame;
  OpfCursor table; /* the linker's sorted pairs of start and entry */
  guint64 table_base;
};

/* `here` is the address of the cursor's next byte. */
static guint64 read_pointer(OpfCursor *cursor, guint8 encoding, guint64 here, guint address_size)
{
  static const guint8 sizes[8] = {
      [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
  gboolean is_signed = encoding & DW_EH_PE_signed;
  guint64 value;

  if ((encoding & 7) == DW_EH_PE_uleb128) {
    value = is_signed ? opf_cursor_signed_varint(cursor) : opf_cursor_varint(cursor);
  } else {
    guint size = sizes[encoding & 7] ?: address_size;
    value = opf_cursor_sized(cursor, size);
    if (is_signed && size < 8 && value >> (size * 8 - 1))
      value |= G_MAXUINT64 << size * 8;
  }
  if ((encoding & 0x70) == DW_EH_PE_pcrel)
    value += here;
  return address_size == 4 ? (guint32)value : value;
}

static OpfCursor record_at(const Section *section, guint64 offset, guint *offset_size)
{
  OpfCursor cursor = section->bytes;
  opf_cursor_take(&cursor, offset);
  return opf_cursor_dwarf_record(&cursor, offset_size);
}

static void read_augmentation(const char *letters, OpfCursor data, OpfFde *fde)
{
  for (; *letters; letters++) {
    if (*letters == 'R')
      fde->pointer_encoding = opf_cursor_u8(&data);
    else if (*letters == 'L')
      opf_cursor_u8(&data);
    else if (*letters == 'P')
      read_pointer(&data, opf_cursor_u8(&data), 0, fde->address_size);
    else if (*letters == 'S')
      fde->is_signal_frame = TRUE;
    else if (*letters != 'B' && *letters != 'G')
      return;
  }
}

static gboolean read_common_entry(const Section *section, guint64 offset, OpfFde *fde,
                                  gboolean *augmented)
{
  guint offset_size;
  OpfCursor entry = record_at(section, offset, &offset_size);
  opf_cursor_take(&entry, section->is_debug_frame ? offset_size : 4);
  guint version = opf_cursor_u8(&entry);
  const char *letters = opf_cursor_string(&entry);

  if (version >= 4)
    opf_cursor_take(&entry, 2);
  *fde = (OpfFde){.address_size = section->address_size};
  fde->code_factor = opf_cursor_varint(&entry);
  fde->data_factor = opf_cursor_signed_varint(&entry);
  fde->return_register = version == 1 ? opf_cursor_u8(&entry) : (guint)opf_cursor_varint(&entry);
  *augmented = *letters == 'z';
  if (*augmented)
    read_augmentation(letters + 1, opf_cursor_slice(&entry, opf_cursor_varint(&entry)), fde);
  else
    fde->is_signal_frame = *letters == 'S';
  fde->common_program = entry;
  return !entry.failed;
}

/* Fails for a common entry too. */
static gboolean read_entry(const Section *section, guint64 offset, OpfFde *fde)
{
  guint offset_size;
  gboolean augmented;
  OpfCursor entry = record_at(section, offset, &offset_size);
  guint64 position = offset + (offset_size == 8 ? 12 : 4);
  guint link_size = section->is_debug_frame ? offset_size : 4;
  guint64 link = opf_cursor_sized(&entry, link_size);

  if (entry.failed || (!section->is_debug_frame && link == 0) ||
      !read_common_entry(section, section->is_debug_frame ? link : position - link, fde,
                         &augmented))
    return FALSE;
  fde->start = read_pointer(&entry, fde->pointer_encoding, section->address + position + link_size,
                            fde->address_size);
  fde->end = fde->start + read_pointer(&entry, fde->pointer_encoding & 0xf, 0, fde->address_size);
  if (augmented)
    opf_cursor_take(&entry, opf_cursor_varint(&entry));
  fde->program = entry;
  return !entry.failed;
}

static void index_entries(Section *section, guint64 code_start)
{
  OpfCursor cursor = section->bytes;
  while (opf_cursor_left(&cursor) > 0) {
    guint64 offset = (guint64)(cursor.at - section->bytes.at);
    guint offset_size;
    OpfFde fde;
    opf_cursor_dwarf_record(&cursor, &offset_size);
    if (offset < OPF_NONE && read_entry(section, offset, &fde) && fde.start >= code_start)
      opf_range_index_add(&section->ranges, fde.start, fde.end, (guint32)offset);
  }
  opf_range_index_seal(&section->ranges);
}

static OpfCursor loaded_bytes(const OpfBinary *binary, guint64 address)
{
  gsize size = 0;
  const guint8 *bytes = opf_binary_bytes_at(binary, address, &size);
  return opf_binary_cursor(binary, bytes, size);
}

/* Uses .eh_frame_hdr, in the one encoding that linkers give it. */
static gboolean open_linker_table(OpfFrameIndex *index)
{
  const GElf_Phdr *segment = opf_binary_segment(index->binary, PT_GNU_EH_FRAME);
  if (!segment)
    return FALSE;

  Section *section = &index->eh_frame;
  OpfCursor header = loaded_bytes(index->binary, segment->p_vaddr);
  const guint8 *format = opf_cursor_take(&header, 4);
  if (!format || format[0] != 1 || format[2] != DW_EH_PE_udata4 ||
      format[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
    return FALSE;
  section->address = read_pointer(&header, format[1], segment->p_vaddr + 4, section->address_size);
  section->bytes = loaded_bytes(index->binary, section->address);
  index->table = opf_cursor_slice(&header, (guint64)opf_cursor_u32(&header) * 8);
  index->table_base = segment->p_vaddr;
  return opf_cursor_left(&index->table) > 0;
}

static void open_eh_frame(OpfFrameIndex *index)
{
  Section *section = &index->eh_frame;
  section->is_open = TRUE;
  section->address_size = opf_binary_address_size(index->binary);
  if (!opf_binary_holds_code(index->binary) || open_linker_table(index))
    return;

  const OpfSection *raw = opf_binary_section(index->binary, ".eh_frame");
  if (raw) {
    section->address = raw->address;
    section->bytes = opf_binary_cursor(index->binary, raw->data, raw->size);
    index_entries(section, opf_binary_code_start(index->binary));
  }
}

static void load_debug_frame(DebugFrame *shared, OpfBinary *binary)
{
  Section *section = &shared->section;

  section->is_debug_frame = TRUE;
  section->address_size = opf_binary_address_size(binary);
  shared->bytes = opf_binary_unpack(binary, ".debug_frame", NULL);
  if (!shared->bytes && shared->locator) {
    g_autoptr(OpfBinary) debug =
        opf_locator_find_debug(shared->locator, opf_binary_build_id(binary), binary);
    shared->bytes = debug ? opf_binary_unpack(debug, ".debug_frame", NULL) : NULL;
  }
  if (shared->bytes) {
    section->bytes = opf_binary_cursor(binary, g_bytes_get_data(shared->bytes, NULL),
                                       g_bytes_get_size(shared->bytes));
    index_entries(section, opf_binary_code_start(binary));
  }
}

static inline guint64 table_word(const OpfFrameIndex *index, gsize word)
{
  guint32 value;

  memcpy(&value, index->table.at + word * sizeof value, sizeof value);
  value = index->table.swapped ? GUINT32_SWAP_LE_BE(value) : value;
  return index->table_base + (guint64)(gint64)(gint32)value;
}

static guint64 search_linker_table(const OpfFrameIndex *index, guint64 address)
{
  gsize low = 0;

  /* Written so that it compiles without a branch, which could never be predicted. */
  for (gsize length = opf_cursor_left(&index->table) / 8; length > 1; length -= length / 2)
    low += table_word(index, (low + length / 2) * 2) <= address ? length / 2 : 0;
  return table_word(index, low * 2) <= address
             ? table_word(index, low * 2 + 1) - index->eh_frame.address
             : OPF_NONE;
}

static gboolean entry_covers(const Section *section, guint64 offset, guint64 address, OpfFde *fde)
{
  return offset != OPF_NONE && read_entry(section, offset, fde) && fde->start <= address &&
         address < fde->end;
}

gboolean opf_frame_index_find(OpfFrameIndex *index, guint64 address, OpfFde *fde)
{
  if (!index->eh_frame.is_open)
    open_eh_frame(index);
  guint64 offset = index->table.at != index->table.end
                       ? search_linker_table(index, address)
                       : opf_range_index_get(&index->eh_frame.ranges, address);
  if (entry_covers(&index->eh_frame, offset, address, fde))
    return TRUE;

  DebugFrame *shared = index->debug_frame;
  if (g_once_init_enter(&shared->is_loaded)) {
    load_debug_frame(shared, index->binary);
    g_once_init_leave(&shared->is_loaded, TRUE);
  }
  offset = opf_range_index_get(&shared->section.ranges, address);
  return entry_covers(&shared->section, offset, address, fde);
}

OpfFrameIndex *opf_frame_index_new(OpfBinary *binary, OpfLocator *locator)
{
  OpfFrameIndex *index = g_new0(OpfFrameIndex, 1);
  index->binary = opf_binary_ref(binary);
  index->debug_frame = g_atomic_rc_box_new0(DebugFrame);
  index->debug_frame->locator = locator ? opf_locator_ref(locator) : NULL;
  return index;
}

OpfFrameIndex *opf_frame_index_new_twin(const OpfFrameIndex *index)
{
  OpfFrameIndex *twin = g_new0(OpfFrameIndex, 1);
  twin->binary = opf_binary_ref(index->binary);
  twin->debug_frame = g_atomic_rc_box_acquire(index->debug_frame);
  return twin;
}

static void clear_debug_frame(gpointer data)
{
  DebugFrame *shared = data;

  opf_range_index_clear(&shared->section.ranges);
  g_clear_pointer(&shared->bytes, g_bytes_unref);
  g_clear_pointer(&shared->locator, opf_locator_unref);
}

void opf_frame_index_free(OpfFrameIndex *index)
{
  opf_range_index_clear(&index->eh_frame.ranges);
  g_atomic_rc_box_release_full(index->debug_frame, clear_debug_frame);
  opf_binary_unref(index->binary);
  g_free(index);
}
