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
  for (guint i = 0; i < OPF_PYTHON_WINDOWS; i++)
    memory->windows[i].size = 0;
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

/* Reads `n_pages` up to the one that holds the frame at `address`, and all of that frame. */
static gboolean fill(OpfPythonMemory *memory, OpfPythonWindow *window, guint64 address,
                     gsize n_pages)
{
  gsize whole = n_pages * OPF_PYTHON_PAGE_BYTES;

  window->start = address - address % OPF_PYTHON_PAGE_BYTES + OPF_PYTHON_PAGE_BYTES - whole;
  window->size = MAX(whole, address - window->start + OPF_PY_FRAME_BYTES);
  /* A short frame may end with its mapping. What is missing of it then stays zero. */
  memset(window->bytes + whole, 0, OPF_PY_FRAME_BYTES);
  if (read_some(memory, window->start, window->bytes, window->size) < whole)
    window->size = 0;
  return window->size > 0;
}

const guint8 *opf_python_memory_frame(OpfPythonMemory *memory, guint64 address)
{
  OpfPythonWindow *window = memory->windows;
  gboolean is_found = FALSE, descends = FALSE;

  for (guint i = 0; i < OPF_PYTHON_WINDOWS && !is_found; i++) {
    OpfPythonWindow *each = &memory->windows[i];
    is_found = each->size > 0 && address - each->start <= each->size - OPF_PY_FRAME_BYTES;
    descends |= each->size > 0 && each->start - address < OPF_PYTHON_PAGE_BYTES;
    if (is_found || each->used_at < window->used_at)
      window = each;
  }
  /* Callers lie at lower addresses, so a deep stack is read ahead. */
  if (!is_found && !(descends && fill(memory, window, address, OPF_PYTHON_WINDOW_PAGES)) &&
      !fill(memory, window, address, 1))
    return NULL;
  window->used_at = ++memory->n_uses;
  return window->bytes + (address - window->start);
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
