#include "config.h"

#include "formats/gmon/gmon.h"

#include <elf.h>
#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "formats/writing.h"
#include "query/filter/rollup.h"

/* The finest that gprof reads. */
#define BIN_BYTES 2
/* A longer stretch without samples starts a new histogram. */
#define LONGEST_GAP (16 * OPF_KIB)
#define HIGHEST_RATE 1000000

typedef struct {
  guint64 address;
  double cost;
  gint64 ticks;
} Bin;

typedef struct {
  const OpfFilter *filter;
  const OpfRollup *rollup;
  OpfModuleId module;
  FILE *stream;
  guint address_size;
  guint32 rate; /* ticks a second, or 0 if samples are counted */
} Writer;

static void put_number(const Writer *writer, guint64 value, guint size)
{
  guint64 little = GUINT64_TO_LE(value);
  fwrite(&little, size, 1, writer->stream);
}

/* The frame's address if it is in the program, else OPF_NO_ADDRESS. */
static guint64 address_of(const Writer *writer, OpfFrameId id)
{
  const OpfFrame *frame = id == OPF_NONE ? NULL : &writer->filter->profile->frames[id];
  return frame && frame->module == writer->module ? frame->address : OPF_NO_ADDRESS;
}

/* gmon.out knows only the program's own addresses. This finds the innermost such frame of each
 * expanded stack that has samples. */
static OpfFrameId *find_program_frames(const Writer *writer)
{
  const OpfExpandedStacks *stacks = writer->filter->stacks;
  OpfFrameId *frames = g_new(OpfFrameId, stacks->n_rows);

  frames[OPF_ROOT] = OPF_NONE;
  for (guint32 i = OPF_ROOT; (i = opf_rollup_next(writer->rollup, i)) != OPF_NONE;) {
    const OpfExpandedStack *expanded = &stacks->rows[i];
    frames[i] = address_of(writer, expanded->frame) != OPF_NO_ADDRESS ? expanded->frame
                                                                      : frames[expanded->parent];
  }
  return frames;
}

static int compare_bins(const void *a, const void *b)
{
  guint64 left = ((const Bin *)a)->address, right = ((const Bin *)b)->address;
  return left < right ? -1 : left > right;
}

static GArray *collect_bins(const Writer *writer, const OpfFrameId *frames)
{
  GArray *bins = g_array_new(FALSE, FALSE, sizeof(Bin));
  double ticks_per_unit =
      opf_unit_nanoseconds(writer->filter->unit) * writer->rate / (double)OPF_NS_PER_SECOND;
  OpfRounder rounder = opf_rounder("");
  guint length = 0;

  for (guint32 expanded = OPF_ROOT;
       (expanded = opf_rollup_next(writer->rollup, expanded)) != OPF_NONE;) {
    OpfCost self = writer->rollup->self[expanded];
    Bin bin = {address_of(writer, frames[expanded]) / BIN_BYTES * BIN_BYTES,
               writer->rate ? self.weight * ticks_per_unit : self.samples};
    if (frames[expanded] != OPF_NONE && bin.cost > 0)
      g_array_append_val(bins, bin);
  }
  g_array_sort(bins, compare_bins);
  Bin *items = (Bin *)bins->data;
  for (guint i = 0; i < bins->len; i++) {
    gint64 ticks = opf_rounder_next(&rounder, items[i].cost);
    if (length == 0 || items[length - 1].address != items[i].address)
      items[length++] = items[i];
    /* gprof adds up a bin in an int. */
    items[length - 1].ticks = MIN(items[length - 1].ticks + MIN(ticks, G_MAXINT32), G_MAXINT32);
  }
  return g_array_set_size(bins, length);
}

/* Writes as many of the bins' ticks as fit in 16 bits. Returns whether any are left. */
static gboolean put_histogram(const Writer *writer, Bin *bin, const Bin *end)
{
  guint64 low = bin->address, high = end[-1].address + BIN_BYTES;
  char unit[OPF_GMON_UNIT_SIZE + 1] = {[OPF_GMON_UNIT_SIZE] = writer->rate ? 's' : '1'};
  gboolean has_more = FALSE;

  g_strlcpy(unit, writer->rate ? "seconds" : "samples", OPF_GMON_UNIT_SIZE);
  put_number(writer, OPF_GMON_HISTOGRAM, 1);
  put_number(writer, low, writer->address_size);
  put_number(writer, high, writer->address_size);
  put_number(writer, (high - low) / BIN_BYTES, 4);
  put_number(writer, MAX(writer->rate, 1), 4);
  fwrite(unit, sizeof unit, 1, writer->stream);
  for (guint64 address = low; bin < end; address += BIN_BYTES) {
    gint64 ticks = bin->address == address ? MIN(bin->ticks, G_MAXUINT16) : 0;
    put_number(writer, (guint64)ticks, 2);
    if (bin->address == address)
      has_more |= (bin++->ticks -= ticks) > 0;
  }
  return has_more;
}

static void put_histograms(const Writer *writer, const GArray *bins)
{
  Bin *items = (Bin *)bins->data;

  for (guint first = 0, end = 0; first < bins->len; first = end) {
    for (end++; end < bins->len && items[end].address - items[end - 1].address < LONGEST_GAP;)
      end++;
    /* gprof adds up histograms of the same range. */
    while (put_histogram(writer, items + first, items + end))
      continue;
  }
}

static void put_arc(const Writer *writer, OpfFrameId caller, OpfFrameId callee, double count)
{
  guint64 from = address_of(writer, caller), to = address_of(writer, callee);

  if (from == OPF_NO_ADDRESS || to == OPF_NO_ADDRESS || count < 1)
    return;
  put_number(writer, OPF_GMON_ARC, 1);
  put_number(writer, from, writer->address_size);
  put_number(writer, to, writer->address_size);
  put_number(writer, (guint64)MIN(count, G_MAXUINT32), 4);
}

static gboolean put_counted_calls(const Writer *writer)
{
  const OpfProfile *profile = writer->filter->profile;
  gboolean has_any = FALSE;

  for (guint32 i = 0; i < profile->n_arcs; i++) {
    const OpfArc *arc = &profile->arcs[i];
    has_any |= arc->event == OPF_NONE;
    if (arc->event == OPF_NONE)
      put_arc(writer, arc->caller, arc->callee, arc->weight);
  }
  return has_any;
}

/* Samples stand in for calls, as in opgprof. gprof adds up arcs between the same functions. */
static void put_sampled_calls(const Writer *writer, const OpfFrameId *frames)
{
  const OpfExpandedStacks *stacks = writer->filter->stacks;

  for (guint32 i = OPF_ROOT; (i = opf_rollup_next(writer->rollup, i)) != OPF_NONE;) {
    const OpfExpandedStack *expanded = &stacks->rows[i];
    if (!opf_expanded_is_inlined(stacks, expanded))
      put_arc(writer, frames[expanded->parent], expanded->frame, writer->rollup->total[i].samples);
  }
}

static OpfModuleId choose_module(const OpfExport *request)
{
  const OpfProfile *profile = request->filter->profile;
  OpfModuleId best = opf_export_program(request->filter);
  g_autofree char *name = request->executable ? g_path_get_basename(request->executable) : NULL;

  if (!name || (best != OPF_NONE && g_str_equal(profile->modules[best].name, name)))
    return best;
  for (OpfModuleId id = 0; id < profile->n_modules; id++)
    if (g_str_equal(profile->modules[id].name, name))
      return id;
  return OPF_NONE;
}

static guint32 choose_rate(const OpfFilter *filter)
{
  double seconds =
      filter->cost.weight * opf_unit_nanoseconds(filter->unit) / (double)OPF_NS_PER_SECOND;
  return seconds > 0 ? (guint32)CLAMP(round(filter->cost.samples / seconds), 1, HIGHEST_RATE) : 0;
}

gboolean opf_gmon_write(const OpfExport *request, FILE *stream, GError **error)
{
  const OpfFilter *filter = request->filter;
  g_autoptr(OpfRollup) rollup = opf_rollup_new(filter);
  Writer writer = {filter, rollup, choose_module(request), stream, .rate = choose_rate(filter)};
  g_autofree OpfFrameId *frames = find_program_frames(&writer);
  g_autoptr(GArray) bins = collect_bins(&writer, frames);

  if (bins->len == 0)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("A gmon.out holds the addresses of samples in one program, and this profile "
                      "has none for it."));
  guint machine = filter->profile->modules[writer.module].machine;
  writer.address_size = machine == EM_386 || machine == EM_ARM ? 4 : 8;

  char header[OPF_GMON_HEADER_SIZE] = OPF_GMON_MAGIC;
  header[strlen(OPF_GMON_MAGIC)] = OPF_GMON_VERSION;
  fwrite(header, sizeof header, 1, stream);
  put_histograms(&writer, bins);
  if (!put_counted_calls(&writer))
    put_sampled_calls(&writer, frames);
  return TRUE;
}
