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

typedef struct {
  const char *name, *module;
  char type;
} Symbol;

struct OpfKernel {
  int kallsyms;
  OpfBinary *vmlinux;
  char *anchor;
  guint64 anchor_address;

  gsize is_read;
  char *text, *path;
  OpfColumn symbols;
  OpfRangeIndex index;
  guint64 vmlinux_bias;
};

OpfKernel *opf_kernel_new(int kallsyms, OpfBinary *vmlinux, const char *anchor,
                          guint64 anchor_address)
{
  OpfKernel *kernel = g_atomic_rc_box_new0(OpfKernel);
  kernel->kallsyms = kallsyms;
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
  opf_column_clear(&kernel->symbols);
  opf_range_index_clear(&kernel->index);
  g_free(kernel->anchor);
  g_free(kernel->text);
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

static char *read_to_end(int fd)
{
  GString *text = g_string_new(NULL);
  char block[4 * OPF_KIB];

  lseek(fd, 0, SEEK_SET);
  for (ssize_t got; text->len < OPF_MAX_SYMBOL_LIST_BYTES &&
                    (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0;)
    g_string_append_len(text, block, got);
  return g_string_free(text, FALSE);
}

/* Ends the next word of a line and returns it, or NULL. There are over 100,000 lines, and strtok()
 * would take as long over them as the kernel does. */
static char *take_word(char **line)
{
  char *word = *line;

  while (*word && (guchar)*word <= ' ')
    word++;
  char *end = word;
  while ((guchar)*end > ' ')
    end++;
  *line = *end ? end + 1 : end;
  *end = '\0';
  return *word ? word : NULL;
}

/* 0 if it is no address. */
static guint64 parse_address(const char *word)
{
  guint64 address = 0;

  for (; word && g_ascii_isxdigit(*word); word++)
    address = address << 4 | (guint64)((*word & 0xf) + (*word > '9' ? 9 : 0));
  return word && !*word ? address : 0;
}

/* Lines are "ADDRESS TYPE NAME [MODULE]". Those who may not know the addresses get zeros. */
static void parse_lines(OpfKernel *kernel, OpfRangeIndex *order, guint64 *anchor_address)
{
  for (char *lines = kernel->text, *line; (line = strsep(&lines, "\n"));) {
    guint64 address = parse_address(take_word(&line));
    const char *type = take_word(&line);
    Symbol symbol = {.name = take_word(&line)};
    if (address == 0 || !symbol.name || type[1])
      continue;

    symbol.module = take_word(&line);
    symbol.type = *type;
    if (!symbol.module && strcmp(symbol.name, kernel->anchor) == 0)
      *anchor_address = address;
    opf_range_index_add(order, address, address + 1, (guint32)kernel->symbols.length);
    OPF_COLUMN_PUSH(&kernel->symbols, Symbol, symbol);
  }
  opf_range_index_seal(order);
}

/* Lower is better among the names of one address. G_MAXSIZE if it names no function. */
static gsize awkwardness(const Symbol *symbol)
{
  if (!strchr("tTwW", symbol->type) || *symbol->name == '$' ||
      strcmp(symbol->name, "_etext") == 0 || strcmp(symbol->name, "_einittext") == 0)
    return G_MAXSIZE;
  return (gsize)g_ascii_islower(symbol->type) << 16 | strspn(symbol->name, "_");
}

/* With `shift`, the list is of another boot: its modules were elsewhere, and are left out. */
static void index_symbols(OpfKernel *kernel, const OpfRangeIndex *order, guint64 shift)
{
  const OpfRange *sorted = order->ranges.data;
  const Symbol *symbols = kernel->symbols.data;
  gsize count = order->ranges.length;

  for (gsize first = 0, next; first < count; first = next) {
    guint32 best = sorted[first].value;
    guint64 start = sorted[first].start;
    for (next = first + 1; next < count && sorted[next].start == start; next++)
      if (awkwardness(&symbols[sorted[next].value]) <= awkwardness(&symbols[best]))
        best = sorted[next].value;

    guint64 size = next < count ? sorted[next].start - start : G_MAXUINT64;
    if (size > LONGEST_FUNCTION)
      size = LONGEST_LAST_FUNCTION;
    if (awkwardness(&symbols[best]) != G_MAXSIZE && !(shift && symbols[best].module))
      opf_range_index_add(&kernel->index, start + shift, start + shift + size, best);
  }
  opf_range_index_seal(&kernel->index);
}

static void read_files(OpfKernel *kernel)
{
  g_auto(OpfRangeIndex) order = {0};
  guint64 listed = 0, linked;

  if (!g_once_init_enter(&kernel->is_read))
    return;
  if (kernel->kallsyms >= 0) {
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", kernel->kallsyms);
    kernel->path = g_file_read_link(link, NULL) ?: g_strdup("kallsyms");
    kernel->text = read_to_end(kernel->kallsyms);
    parse_lines(kernel, &order, &listed);
  }
  guint64 running = kernel->anchor_address ?: listed;
  index_symbols(kernel, &order, listed ? running - listed : 0);
  if (kernel->vmlinux && running &&
      opf_binary_find_symbol(kernel->vmlinux, kernel->anchor, &linked))
    kernel->vmlinux_bias = running - linked;
  g_once_init_leave(&kernel->is_read, TRUE);
}

const char *opf_kernel_find(OpfKernel *kernel, guint64 address, const char **module)
{
  read_files(kernel);
  guint32 index = opf_range_index_get(&kernel->index, address);
  const Symbol *symbol = index == OPF_NONE ? NULL : (const Symbol *)kernel->symbols.data + index;
  *module = symbol ? symbol->module : NULL;
  return symbol ? symbol->name : NULL;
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
