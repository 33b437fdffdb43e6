#include "python/memory.h"

/* A read takes time however short it is, so each counts as at least this much. */
#define LEAST_CHARGE 256
/* The head of a string and the usual name fit. */
#define FIRST_STRING_READ 256

/* The bits of a string's state. */
#define CHARACTER_BYTES(state) ((state) >> 2 & 7U)
#define IS_COMPACT 0x20
#define IS_ASCII 0x40

#define FIRST_ESCAPED_BYTE 0xdc80
#define LAST_ESCAPED_BYTE 0xdcff
#define REPLACEMENT_CHARACTER 0xfffd

void opf_python_memory_begin(OpfPythonMemory *memory, OpfPythonRead read, gpointer data)
{
  memory->read = read;
  memory->data = data;
  memory->bytes_left = OPF_MAX_PYTHON_READ_BYTES;
  for (guint i = 0; i < OPF_PYTHON_PAGES; i++)
    memory->pages[i].size = 0;
}

static gsize read_some(OpfPythonMemory *memory, guint64 address, void *bytes, gsize size)
{
  gsize charge = MAX(size, LEAST_CHARGE);

  if (address == 0 || charge > memory->bytes_left)
    return 0;
  memory->bytes_left -= charge;
  return memory->read(address, bytes, size, memory->data);
}

gboolean opf_python_memory_copy(OpfPythonMemory *memory, guint64 address, void *bytes, gsize size)
{
  return size == 0 || read_some(memory, address, bytes, size) == size;
}

guint64 opf_python_memory_pointer(OpfPythonMemory *memory, guint64 address)
{
  guint64 pointer;
  return opf_python_memory_copy(memory, address, &pointer, sizeof pointer) ? pointer : 0;
}

const guint8 *opf_python_memory_frame(OpfPythonMemory *memory, guint64 address)
{
  guint64 offset = address % OPF_PYTHON_PAGE_BYTES, start = address - offset;
  OpfPythonPage *page = NULL, *oldest = memory->pages;

  for (OpfPythonPage *each = memory->pages; each < memory->pages + OPF_PYTHON_PAGES; each++) {
    if (each->size > 0 && each->start == start)
      page = each;
    if (each->used_at < oldest->used_at)
      oldest = each;
  }
  if (!page) {
    page = oldest;
    page->start = start;
    page->size = read_some(memory, start, page->bytes, OPF_PYTHON_PAGE_BYTES);
    memset(page->bytes + OPF_PYTHON_PAGE_BYTES, 0, OPF_PY_FRAME_BYTES);
  }
  page->used_at = ++memory->n_uses;
  /* A short frame may end with its mapping. What is missing of it then stays zero. */
  if (page->size == OPF_PYTHON_PAGE_BYTES && offset + OPF_PY_FRAME_BYTES > page->size)
    page->size +=
        read_some(memory, start + page->size, page->bytes + page->size, OPF_PY_FRAME_BYTES);
  return page->size >= MIN(offset + OPF_PY_FRAME_BYTES, OPF_PYTHON_PAGE_BYTES)
             ? page->bytes + offset
             : NULL;
}

static char *encode(const guint8 *characters, gsize length, guint width)
{
  GString *text = g_string_sized_new(length);

  for (gsize i = 0; i < length; i++) {
    gunichar character = 0;
    for (guint byte = 0; byte < width; byte++)
      character |= (gunichar)characters[i * width + byte] << (8 * byte);
    if (character >= FIRST_ESCAPED_BYTE && character <= LAST_ESCAPED_BYTE)
      g_string_append_c(text, (char)(character & 0xff));
    else
      g_string_append_unichar(
          text, character && g_unichar_validate(character) ? character : REPLACEMENT_CHARACTER);
  }
  return g_string_free(text, FALSE);
}

char *opf_python_memory_string(OpfPythonMemory *memory, const OpfPythonLayout *layout,
                               guint64 address)
{
  guint8 head[FIRST_STRING_READ];
  gsize n_read = read_some(memory, address, head, sizeof head);

  if (n_read < layout->ascii_data)
    return NULL;
  guint state = head[OPF_PY_STRING_STATE], width = CHARACTER_BYTES(state);
  gsize length = MIN(opf_python_word(head, OPF_PY_OBJECT_LENGTH), OPF_MAX_PYTHON_NAME_LENGTH);
  gsize offset = state & IS_ASCII ? layout->ascii_data : layout->string_data;

  if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4))
    return NULL;
  if (offset + length * width <= n_read)
    return encode(head + offset, length, width);
  g_autofree guint8 *characters = g_malloc(length * width + 1);
  return opf_python_memory_copy(memory, address + offset, characters, length * width)
             ? encode(characters, length, width)
             : NULL;
}

GBytes *opf_python_memory_bytes(OpfPythonMemory *memory, guint64 address)
{
  guint64 size = opf_python_memory_pointer(memory, address + OPF_PY_OBJECT_LENGTH);
  g_autofree guint8 *bytes = size <= memory->bytes_left ? g_malloc(size + 1) : NULL;

  return bytes && opf_python_memory_copy(memory, address + OPF_PY_BYTES_DATA, bytes, size)
             ? g_bytes_new_take(g_steal_pointer(&bytes), size)
             : NULL;
}
