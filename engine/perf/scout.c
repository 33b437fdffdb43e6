#include "perf/scout.h"

#include "perf/decoder.h"
#include "perf/images.h"

struct OpfScout {
  const OpfPerfHost *host;
  GHashTable *tables; /* by image */
  OpfAddressSpace *space;
  gboolean gave_up;
  OpfUnwoundFrame frames[OPF_MOST_SCOUTED_FRAMES];
};

OpfScout *opf_scout_new(const OpfPerfHost *host)
{
  OpfScout *scout = g_new(OpfScout, 1);

  scout->host = host;
  scout->tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)opf_unwind_table_free);
  return scout;
}

void opf_scout_free(OpfScout *scout)
{
  g_hash_table_unref(scout->tables);
  g_free(scout);
}

/* Generated code is read from the running program, and a file that is new must first be opened. */
static gboolean find_code(guint64 address, OpfCodeRange *range, gpointer data)
{
  OpfScout *scout = data;
  OpfMap *map = opf_address_space_find(scout->space, address);
  const OpfUnwindTable *original = map ? opf_images_settled_table(map) : NULL;

  if (!map)
    return FALSE;
  /* The walk goes on with the truth, since the tables remember what it finds. */
  if (!original) {
    scout->gave_up = TRUE;
    *range = (OpfCodeRange){map->start, map->end};
    return TRUE;
  }
  OpfUnwindTable *table = g_hash_table_lookup(scout->tables, map->image);
  if (!table)
    g_hash_table_insert(scout->tables, map->image, table = opf_unwind_table_new_twin(original));
  *range = (OpfCodeRange){map->start, map->end, map->bias, table, map};
  return TRUE;
}

static void keep_frames(OpfScouted *scouted, const OpfUnwinder *unwinder)
{
  OpfUnwoundFrame *frames = scouted->unwinder.frames;

  if (scouted->n_allocated < unwinder->n_frames) {
    scouted->n_allocated = 2 * unwinder->n_frames;
    frames = g_renew(OpfUnwoundFrame, frames, scouted->n_allocated);
  }
  scouted->unwinder = *unwinder;
  scouted->unwinder.frames = memcpy(frames, unwinder->frames, unwinder->n_frames * sizeof *frames);
}

void opf_scout_unwind(OpfScout *scout, const OpfPerfRecord *sample, OpfScouted *scouted)
{
  guint most = scout->host->max_depth ? scout->host->max_depth / 2 + 1 : G_MAXUINT;
  OpfUnwinder unwinder = {find_code, scout, scout->frames, MIN(most, OPF_MOST_SCOUTED_FRAMES),
                          .with_tail_calls = scout->host->live};
  OpfRegisters registers;

  if (!opf_perf_sample_registers(sample, scout->host->machine, &registers))
    return;
  scout->space = scouted->space;
  scout->gave_up = FALSE;
  scouted->end = opf_unwind(&unwinder, &registers, sample->sample.stack.at,
                            opf_cursor_left(&sample->sample.stack));
  if (scout->gave_up || unwinder.met_capacity)
    return;
  keep_frames(scouted, &unwinder);
  g_atomic_int_set(&scouted->is_found, TRUE);
}

void opf_scouted_prefetch(const OpfScouted *scouted)
{
  if (!g_atomic_int_get(&scouted->is_found))
    return;
  for (guint i = 0; i < scouted->unwinder.n_frames;
       i += OPF_CACHE_LINE_BYTES / sizeof(OpfUnwoundFrame))
    __builtin_prefetch(&scouted->unwinder.frames[i]);
}

gboolean opf_scouted_fits(const OpfScouted *scouted, const OpfAddressSpace *space, guint room)
{
  return g_atomic_int_get(&scouted->is_found) && scouted->space == space &&
         room >= scouted->unwinder.capacity;
}
