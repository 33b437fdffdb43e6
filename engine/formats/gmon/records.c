#include "config.h"

#include "formats/gmon/records.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "symbols/elf/symbol-table.h"

#define SMALLEST_PAGE 4096
#define MOST_ROUNDING 8
#define MAX_PROGRAMS_TRIED 200

static OpfCursor read_header(const guint8 *start, gsize size)
{
  OpfCursor data = opf_cursor(start, size);
  OpfCursor header = opf_cursor_slice(&data, OPF_GMON_HEADER_SIZE);
  const guint8 *magic = opf_cursor_take(&header, strlen(OPF_GMON_MAGIC));
  guint32 version = opf_cursor_u32(&header);

  data.swapped = version == GUINT32_SWAP_LE_BE(OPF_GMON_VERSION);
  data.failed = !magic || memcmp(magic, OPF_GMON_MAGIC, strlen(OPF_GMON_MAGIC)) != 0 ||
                (version != OPF_GMON_VERSION && !data.swapped);
  return data;
}

gboolean opf_gmon_recognise(const guint8 *start, gsize size)
{
  return !read_header(start, size).failed;
}

OpfGmonWalk opf_gmon_walk(const OpfImport *import, const OpfBinary *program)
{
  return (OpfGmonWalk){read_header(import->data, import->size), opf_binary_address_size(program)};
}

static guint64 read_address(OpfGmonWalk *walk)
{
  return walk->address_size == 4 ? opf_cursor_u32(&walk->data) : opf_cursor_u64(&walk->data);
}

static void read_histogram(OpfGmonWalk *walk, OpfGmonRecord *record)
{
  record->low = read_address(walk);
  record->high = read_address(walk);
  guint64 n_bins = opf_cursor_u32(&walk->data);
  record->rate = opf_cursor_u32(&walk->data);
  opf_cursor_copy(&walk->data, record->unit, OPF_GMON_UNIT_SIZE);
  opf_cursor_u8(&walk->data);
  record->bins = opf_cursor_slice(&walk->data, n_bins * sizeof(guint16));
}

gboolean opf_gmon_next(OpfGmonWalk *walk, OpfGmonRecord *record)
{
  OpfGmonWalk peek = *walk;

  *record = (OpfGmonRecord){opf_cursor_u8(&peek.data)};
  if (record->tag == OPF_GMON_HISTOGRAM) {
    read_histogram(&peek, record);
  } else if (record->tag == OPF_GMON_ARC) {
    record->caller = read_address(&peek);
    record->callee = read_address(&peek);
    record->n_calls = opf_cursor_u32(&peek.data);
  } else if (record->tag == OPF_GMON_BLOCKS) {
    opf_cursor_take(&peek.data, (guint64)opf_cursor_u32(&peek.data) * 2 * peek.address_size);
  } else {
    return FALSE;
  }
  if (!peek.data.failed)
    *walk = peek;
  return !peek.data.failed;
}

gboolean opf_gmon_fits(const OpfImport *import, OpfBinary *program, guint64 *bias)
{
  OpfGmonWalk walk = opf_gmon_walk(import, program);
  OpfGmonRecord record;
  guint64 end;

  *bias = 0;
  if (!opf_gmon_next(&walk, &record) || record.tag != OPF_GMON_HISTOGRAM ||
      !opf_binary_find_symbol(program, "etext", &end) || record.high < end)
    return FALSE;
  /* Older C libraries write the addresses of a position-independent program as it was loaded. */
  guint64 rounding = (record.high - end) % SMALLEST_PAGE;
  guint64 distance = record.high - end - rounding;
  if (rounding >= MOST_ROUNDING || distance > record.low)
    return FALSE;
  *bias = distance;
  return TRUE;
}

static OpfBinary *open_absolute(const char *path, const char *folder, GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename(path, folder);
  return opf_binary_open(absolute, NULL, error);
}

static GPtrArray *find_fitting_programs(const OpfImport *import)
{
  g_autofree char *relative = g_path_get_dirname(import->path);
  g_autofree char *folder = g_canonicalize_filename(relative, NULL);
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)opf_binary_unref);
  guint n_tried = 0;
  guint64 bias;

  for (const char *name;
       listing && n_tried < MAX_PROGRAMS_TRIED && (name = g_dir_read_name(listing));) {
    g_autoptr(OpfBinary) binary =
        g_str_has_suffix(name, ".o") ? NULL : open_absolute(name, folder, NULL);
    n_tried += binary != NULL;
    if (binary && opf_gmon_fits(import, binary, &bias))
      g_ptr_array_add(found, g_steal_pointer(&binary));
  }
  return found;
}

OpfBinary *opf_gmon_find_program(const OpfImport *import, GError **error)
{
  if (import->options->executable)
    return open_absolute(import->options->executable, NULL, error);

  g_autoptr(GPtrArray) found = find_fitting_programs(import);
  if (found->len == 1)
    return opf_binary_ref(found->pdata[0]);
  opf_fail(error, OPF_ERROR_USAGE, "%s",
           found->len == 0
               ? _("A gmon.out needs the program that wrote it, and that is not in the "
                   "same folder. Name it with --executable.")
               : _("Several programs in its folder may have written this gmon.out. Name "
                   "the right one with --executable."));
  return NULL;
}
