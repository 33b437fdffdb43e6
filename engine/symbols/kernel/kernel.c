#include "symbols/kernel/kernel.h"

#include <errno.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/range-index.h"
#include "symbols/elf/sections.h"
#include "symbols/elf/symbol-table.h"

/* kallsyms gives no sizes. The last symbol before a gap is believed to reach this far. */
#define LONGEST_FUNCTION (256 * OPF_KIB)
#define LONGEST_LAST_FUNCTION (16 * OPF_KIB)

#define BLOCK_BYTES (64 * OPF_KIB)

struct OpfKernel {
  int kallsyms;
  OpfBinary *vmlinux;
  char *anchor;
  guint64 anchor_address;

  gsize is_read;
  char *path;
  GString *symbols;    /* of each: the letter of its type, its name, and its module's or "" */
  OpfRangeIndex index; /* to places in `symbols` */
  guint64 vmlinux_bias;
};

OpfKernel *opf_kernel_new(int kallsyms, OpfBinary *vmlinux, const char *anchor,
                          guint64 anchor_address)
{
  OpfKernel *kernel = g_atomic_rc_box_new0(OpfKernel);
  kernel->kallsyms = kallsyms;
  kernel->symbols = g_string_new(NULL);
  kernel->vmlinux = vmlinux ? opf_binary_ref(vmlinux) : NULL;
  kernel->anchor = g_strdup(anchor && anchor_address ? anchor : "_stext");
  kernel->anchor_address = anchor ? anchor_address : 0;
  return kernel;
}

OpfKernel *opf_kernel_ref(OpfKernel *kernel)
{
  return g_atomic_rc_box_acquire(kernel);
}

static void clear_kernel(gpointer data)
{
  OpfKernel *kernel = data;
  if (kernel->kallsyms >= 0)
    close(kernel->kallsyms);
  g_clear_pointer(&kernel->vmlinux, opf_binary_unref);
  g_string_free(kernel->symbols, TRUE);
  opf_range_index_clear(&kernel->index);
  g_free(kernel->anchor);
  g_free(kernel->path);
}

void opf_kernel_unref(OpfKernel *kernel)
{
  g_atomic_rc_box_release_full(kernel, clear_kernel);
}

char *opf_kernel_running_build_id(void)
{
  g_autofree char *notes = NULL;
  gsize size = 0;
  g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL);
  return opf_build_id_from_notes(opf_cursor(notes, size)) ?: g_strdup("");
}

/* There are over 100,000 lines. The C library's functions for strings would take as long over them
 * as the kernel does, so these walk them byte by byte. */
static const char *skip_blanks(const char *text)
{
  while (*text && (guchar)*text <= ' ')
    text++;
  return text;
}

/* Steps over the next word of a line. Returns 0 if it is no address. */
static guint64 take_address(const char **line)
{
  const char *at = skip_blanks(*line);
  guint64 address = 0;

  for (; g_ascii_isxdigit(*at); at++)
    address = address << 4 | (guint64)((*at & 0xf) + (*at >> 6) * 9);
  *line = at;
  return (guchar)*at <= ' ' ? address : 0;
}

/* Steps over the next word, which is empty at the line's end. Returns the end of its copy. */
static char *copy_word(const char **line, char *copy)
{
  const char *at = skip_blanks(*line);

  while ((guchar)*at > ' ')
    *copy++ = *at++;
  *copy = '\0';
  *line = at;
  return copy;
}

/* A line is "ADDRESS TYPE NAME [MODULE]". Those who may not know the addresses get zeros. What is
 * kept of it goes to `place` in the symbols, and is no longer than the line. Returns its end. */
static gsize parse_line(OpfKernel *kernel, const char *line, gsize place, guint64 *anchor_address)
{
  char *type = kernel->symbols->str + place, *name = type + 1;
  guint64 address = take_address(&line);

  if (address == 0 || copy_word(&line, type) != name)
    return place;
  char *module = copy_word(&line, name) + 1;
  if (!*name)
    return place;
  const char *end = copy_word(&line, module) + 1;
  if (!*module && strcmp(name, kernel->anchor) == 0)
    *anchor_address = address;
  opf_range_index_add(&kernel->index, address, address + 1, (guint32)place);
  return (gsize)(end - kernel->symbols->str);
}

/* A line that is longer than a block ends the list. */
static void read_lines(OpfKernel *kernel, guint64 *anchor_address)
{
  g_autofree char *block = g_malloc(BLOCK_BYTES + 1);
  gsize length = 0, total = 0, place = 0;

  lseek(kernel->kallsyms, 0, SEEK_SET);
  for (ssize_t got; total < OPF_MAX_SYMBOL_LIST_BYTES &&
                    (got = TEMP_FAILURE_RETRY(
                         read(kernel->kallsyms, block + length, BLOCK_BYTES - length))) > 0;) {
    char *line = block, *end = block + length + got;
    g_string_set_size(kernel->symbols, place + BLOCK_BYTES);
    for (char *stop; (stop = memchr(line, '\n', (gsize)(end - line))); line = stop + 1) {
      *stop = '\0';
      place = parse_line(kernel, line, place, anchor_address);
    }
    total += (gsize)got;
    length = (gsize)(end - line);
    memmove(block, line, length);
  }
  block[length] = '\0';
  g_string_truncate(kernel->symbols, parse_line(kernel, block, place, anchor_address));
}

static const char *name_of(const char *symbol)
{
  return symbol + 1;
}

/* NULL in the kernel proper. */
static const char *module_of(const char *symbol)
{
  const char *module = symbol + strlen(symbol) + 1;
  return *module ? module : NULL;
}

static gboolean is_function(const char *symbol)
{
  const char *name = name_of(symbol);
  return (g_ascii_tolower(*symbol) == 't' || g_ascii_tolower(*symbol) == 'w') && *name != '$' &&
         (*name != '_' || (strcmp(name, "_etext") != 0 && strcmp(name, "_einittext") != 0));
}

/* Lower is better among the names of one address. */
static gsize awkwardness(const char *symbol)
{
  return is_function(symbol) ? (gsize)g_ascii_islower(*symbol) << 16 | strspn(name_of(symbol), "_")
                             : G_MAXSIZE;
}

/* Leaves one function for each address, which reaches to the next. With `shift`, the list is of
 * another boot: its modules were elsewhere, and are left out. */
static void index_symbols(OpfKernel *kernel, guint64 shift)
{
  opf_range_index_seal(&kernel->index);
  const OpfRange *sorted = kernel->index.ranges.data;
  const char *symbols = kernel->symbols->str;
  gsize count = kernel->index.ranges.length;

  kernel->index.ranges.length = 0;
  for (gsize first = 0, next; first < count; first = next) {
    guint32 best = sorted[first].value;
    guint64 start = sorted[first].start;
    for (next = first + 1; next < count && sorted[next].start == start; next++)
      if (awkwardness(symbols + sorted[next].value) <= awkwardness(symbols + best))
        best = sorted[next].value;

    guint64 size = next < count ? sorted[next].start - start : G_MAXUINT64;
    if (size > LONGEST_FUNCTION)
      size = LONGEST_LAST_FUNCTION;
    if (is_function(symbols + best) && !(shift && module_of(symbols + best)))
      opf_range_index_add(&kernel->index, start + shift, start + shift + size, best);
  }
  opf_range_index_seal(&kernel->index);
}

static void read_files(OpfKernel *kernel)
{
  guint64 listed = 0, linked;

  if (!g_once_init_enter(&kernel->is_read))
    return;
  if (kernel->kallsyms >= 0) {
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", kernel->kallsyms);
    kernel->path = g_file_read_link(link, NULL) ?: g_strdup("kallsyms");
    read_lines(kernel, &listed);
  }
  guint64 running = kernel->anchor_address ?: listed;
  index_symbols(kernel, listed ? running - listed : 0);
  if (kernel->vmlinux && running &&
      opf_binary_find_symbol(kernel->vmlinux, kernel->anchor, &linked))
    kernel->vmlinux_bias = running - linked;
  g_once_init_leave(&kernel->is_read, TRUE);
}

const char *opf_kernel_find(OpfKernel *kernel, guint64 address, const char **module)
{
  read_files(kernel);
  guint32 place = opf_range_index_get(&kernel->index, address);
  const char *symbol = place == OPF_NONE ? NULL : kernel->symbols->str + place;
  *module = symbol ? module_of(symbol) : NULL;
  return symbol ? name_of(symbol) : NULL;
}

OpfBinary *opf_kernel_vmlinux(OpfKernel *kernel, guint64 *bias)
{
  read_files(kernel);
  *bias = kernel->vmlinux_bias;
  return kernel->vmlinux;
}

const char *opf_kernel_symbols_path(OpfKernel *kernel)
{
  read_files(kernel);
  return kernel->index.ranges.length > 0 ? kernel->path : NULL;
}
