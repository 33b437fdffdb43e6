#include "model/shortener.h"

#include <string.h>

#include "model/changes.h"
#include "model/folding.h"
#include "model/own-code.h"
#include "model/storage.h"

/* Shortening costs something for each sample, so it pays only where stacks outnumber them. */
#define LEAST_STACKS_A_SAMPLE 4
/* It gives up once it has made more than one stack for so many of the profile's. */
#define LEAST_GAIN 8
/* How far up a stack it looks for a call, or for the start of a loop. */
#define MAX_LOOK 256
/* How many rows ahead it asks for the memory of a parent. */
#define PREFETCH_ROWS 256

typedef enum {
  TRAIT_OWN_LINE = 1 << 0,
  TRAIT_OWN_FUNCTION = 1 << 1,
  TRAIT_MARK = 1 << 2, /* such as "[truncated]"; it is never taken out */
} Traits;

typedef struct {
  OpfModuleId module;
  guint32 traits;
} FrameKind;

/* About a short stack. */
typedef struct {
  OpfFrameId own_frame; /* its innermost with an own line, or OPF_NONE */
  gboolean is_repeat;   /* its last call is made further up too */
} Note;

/* All that carries over from one snapshot to the next. */
typedef struct {
  OpfProfile *whole, *result;
  FrameKind *kinds; /* by frame */
  OpfColumn stacks, notes;
  OpfIdMap steps;       /* the short stack that a short stack and a frame lead to */
  OpfColumn short_ids;  /* OpfStackId, by whole stack plus one */
  guint32 futile_below; /* so many stacks are worth another try */
} Progress;

struct OpfShortener {
  GMutex lock;
  guint32 least_stacks;
  Progress progress;
};

static void progress_clear(Progress *progress)
{
  g_clear_pointer(&progress->whole, opf_profile_unref);
  g_clear_pointer(&progress->result, opf_profile_unref);
  g_free(progress->kinds);
  opf_column_clear(&progress->stacks);
  opf_column_clear(&progress->notes);
  opf_id_map_clear(&progress->steps);
  opf_column_clear(&progress->short_ids);
  *progress = (Progress){0};
}

static FrameKind *find_kinds(const OpfProfile *profile)
{
  g_autofree guint8 *traits = g_new(guint8, profile->n_locations);
  FrameKind *kinds = g_new(FrameKind, profile->n_frames);

  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    const OpfLocation *location = &profile->locations[id];
    traits[id] = (location->inlined_into == OPF_NONE ? 0 : traits[location->inlined_into]) |
                 (opf_location_is_own_line(profile, location) ? TRAIT_OWN_LINE : 0) |
                 (opf_function_is_own(profile, location->function) ? TRAIT_OWN_FUNCTION : 0) |
                 (opf_function_is_code(profile, location->function) ? 0 : TRAIT_MARK);
  }
  for (OpfFrameId id = 0; id < profile->n_frames; id++)
    kinds[id] = (FrameKind){profile->frames[id].module, traits[profile->frames[id].location]};
  return kinds;
}

/* Whether a search for the innermost frame of some kind would stop at `inner` if it stops at
 * `outer`. */
static gboolean hides(FrameKind inner, FrameKind outer)
{
  return (outer.traits & ~inner.traits) == 0 &&
         (inner.module == outer.module || (inner.traits & TRAIT_OWN_FUNCTION));
}

static gboolean has_made_call(const Progress *progress, OpfStackId stack, OpfFrameId callee)
{
  const OpfStack *stacks = progress->stacks.data;
  const Note *notes = progress->notes.data;
  OpfStackId at = stack;

  for (guint i = 0; i < MAX_LOOK && stacks[at].parent != OPF_NONE; i++, at = stacks[at].parent) {
    OpfStackId caller = stacks[at].parent;
    if (stacks[at].frame == callee && stacks[caller].frame == stacks[stack].frame &&
        notes[caller].own_frame == notes[stack].own_frame)
      return TRUE;
  }
  return FALSE;
}

/* The place further up that `frame` leads back to through nothing but repeats, or OPF_NONE. */
static OpfStackId find_loop(const Progress *progress, OpfStackId stack, OpfFrameId frame)
{
  const OpfStack *stacks = progress->stacks.data;
  const Note *notes = progress->notes.data;

  for (guint i = 0; stacks[stack].frame != frame; i++, stack = stacks[stack].parent)
    if (i == MAX_LOOK || !notes[stack].is_repeat ||
        !hides(progress->kinds[frame], progress->kinds[stacks[stack].frame]))
      return OPF_NONE;
  return stack;
}

static OpfStackId find_step(Progress *progress, OpfStackId stack, OpfFrameId frame)
{
  Traits traits = progress->kinds[frame].traits;
  Note note = {OPF_NONE};

  if (stack != OPF_NONE)
    note = (Note){((const Note *)progress->notes.data)[stack].own_frame,
                  !(traits & TRAIT_MARK) && has_made_call(progress, stack, frame)};
  OpfStackId loop = note.is_repeat ? find_loop(progress, stack, frame) : OPF_NONE;
  if (loop != OPF_NONE)
    return loop;
  if (traits & TRAIT_OWN_LINE)
    note.own_frame = frame;
  OPF_COLUMN_PUSH(&progress->notes, Note, note);
  OPF_COLUMN_PUSH(&progress->stacks, OpfStack, ((OpfStack){stack, frame}));
  return (OpfStackId)progress->stacks.length - 1;
}

static OpfStackId step(Progress *progress, OpfStackId stack, OpfFrameId frame)
{
  OpfStackId next = opf_id_map_get(&progress->steps, opf_id_pair(stack, frame));

  if (G_UNLIKELY(next == OPF_NONE)) {
    next = find_step(progress, stack, frame);
    opf_id_map_set(&progress->steps, opf_id_pair(stack, frame), next);
  }
  return next;
}

static const OpfStackId *short_id_of(const Progress *progress, OpfStackId whole)
{
  return (const OpfStackId *)progress->short_ids.data + (guint32)(whole + 1);
}

/* Returns FALSE if it gives up. */
static gboolean shorten_new_stacks(Progress *progress, const OpfProfile *profile)
{
  const OpfStack *stacks = profile->stacks;

  if (progress->short_ids.length == 0)
    OPF_COLUMN_PUSH(&progress->short_ids, OpfStackId, OPF_NONE);
  for (OpfStackId id = (OpfStackId)progress->short_ids.length - 1; id < profile->n_stacks; id++) {
    if (id + PREFETCH_ROWS < profile->n_stacks && stacks[id + PREFETCH_ROWS].parent < id)
      __builtin_prefetch(short_id_of(progress, stacks[id + PREFETCH_ROWS].parent));

    OpfStackId next = step(progress, *short_id_of(progress, stacks[id].parent), stacks[id].frame);
    OPF_COLUMN_PUSH(&progress->short_ids, OpfStackId, next);
    if (progress->stacks.length > profile->n_stacks / LEAST_GAIN)
      return FALSE;
  }
  return TRUE;
}

static OpfSampleBlock *shorten_block(const Progress *progress, const OpfSamples *samples,
                                     gsize first)
{
  gsize length = MIN(samples->length - first, OPF_BLOCK_LENGTH);
  g_autofree OpfSample *rows = g_new(OpfSample, length);

  for (gsize i = 0; i < length; i++) {
    rows[i] = opf_samples_get(samples, first + i);
    rows[i].stack = *short_id_of(progress, rows[i].stack);
  }
  return opf_sample_block_new(rows, length);
}

static OpfSamples shorten_samples(const Progress *progress, const OpfProfile *profile,
                                  OpfEventId event)
{
  OpfSamples samples = profile->samples[event];
  gsize n_blocks = (samples.length + OPF_BLOCK_LENGTH - 1) / OPF_BLOCK_LENGTH;
  gsize n_known = progress->result && event < progress->whole->n_events
                      ? opf_count_shared_blocks(&progress->whole->samples[event], &samples)
                      : 0;
  OpfSampleBlock **blocks = g_new(OpfSampleBlock *, n_blocks);

  for (gsize i = 0; i < n_blocks; i++)
    blocks[i] = i < n_known ? opf_sample_block_ref(progress->result->samples[event].blocks[i])
                            : shorten_block(progress, &samples, i * OPF_BLOCK_LENGTH);
  samples.blocks = blocks;
  return samples;
}

static guint64 count_samples(const OpfProfile *profile)
{
  guint64 count = 0;

  for (OpfEventId event = 0; event < profile->n_events; event++)
    count += profile->samples[event].length;
  return count;
}

/* NULL if it gives up. */
static OpfProfile *shorten(Progress *progress, const OpfProfile *profile)
{
  if (!shorten_new_stacks(progress, profile))
    return NULL;

  OpfSamples *samples = g_new(OpfSamples, profile->n_events);
  for (OpfEventId event = 0; event < profile->n_events; event++)
    samples[event] = shorten_samples(progress, profile, event);
  return opf_profile_with_stacks(profile, &progress->stacks, samples);
}

/* Scripts hide the frames around them, and the cause of a long turn is found by the order of its
 * frames. Holdings refer to stacks. */
static gboolean needs_whole_stacks(const OpfProfile *profile)
{
  return opf_profile_count_spans(profile, OPF_SPAN_STALL) > 0 ||
         opf_profile_count_spans(profile, OPF_SPAN_SLOW_TURN) > 0 ||
         opf_profile_count_spans(profile, OPF_SPAN_LONG_PERIOD) > 0 || profile->n_holdings > 0 ||
         opf_profile_has_scripts(profile);
}

static gboolean starts_with(const void *items, gsize length, const void *start, gsize start_length,
                            gsize item_size)
{
  return length >= start_length &&
         (items == start || memcmp(items, start, start_length * item_size) == 0);
}

static gboolean has_grown_from(const Progress *progress, const OpfProfile *profile,
                               const FrameKind *kinds)
{
  const OpfProfile *earlier = progress->whole;

  return earlier &&
         starts_with(kinds, profile->n_frames, progress->kinds, earlier->n_frames, sizeof *kinds) &&
         starts_with(profile->stacks, profile->n_stacks, earlier->stacks, earlier->n_stacks,
                     sizeof(OpfStack));
}

static void advance(Progress *progress, const OpfProfile *profile)
{
  FrameKind *kinds = find_kinds(profile);

  if (!has_grown_from(progress, profile, kinds))
    progress_clear(progress);
  g_free(progress->kinds);
  progress->kinds = kinds;

  gboolean is_futile = profile->n_stacks < progress->futile_below;
  OpfProfile *result = is_futile ? NULL : shorten(progress, profile);
  if (!result) {
    guint32 futile_below = is_futile ? progress->futile_below : 2 * profile->n_stacks;
    progress->kinds = NULL;
    progress_clear(progress);
    *progress = (Progress){.kinds = kinds, .futile_below = futile_below};
  }
  g_clear_pointer(&progress->whole, opf_profile_unref);
  g_clear_pointer(&progress->result, opf_profile_unref);
  progress->whole = opf_profile_ref(profile);
  progress->result = result;
}

OpfProfile *opf_shortener_apply(OpfShortener *shortener, const OpfProfile *profile)
{
  Progress *progress = &shortener->progress;

  g_mutex_lock(&shortener->lock);
  if (profile->n_stacks <= shortener->least_stacks ||
      profile->n_stacks < LEAST_STACKS_A_SAMPLE * count_samples(profile) ||
      needs_whole_stacks(profile))
    progress_clear(progress);
  else if (profile != progress->whole)
    advance(progress, profile);
  OpfProfile *result = opf_profile_ref(progress->result ? progress->result : profile);
  g_mutex_unlock(&shortener->lock);
  return result;
}

OpfShortener *opf_shortener_new(guint32 least_stacks)
{
  OpfShortener *shortener = g_atomic_rc_box_new0(OpfShortener);

  g_mutex_init(&shortener->lock);
  shortener->least_stacks = least_stacks;
  return shortener;
}

OpfShortener *opf_shortener_ref(OpfShortener *shortener)
{
  return g_atomic_rc_box_acquire(shortener);
}

static void clear_shortener(gpointer data)
{
  OpfShortener *shortener = data;

  progress_clear(&shortener->progress);
  g_mutex_clear(&shortener->lock);
}

void opf_shortener_unref(OpfShortener *shortener)
{
  g_atomic_rc_box_release_full(shortener, clear_shortener);
}

OpfProfile *opf_profile_shorten(const OpfProfile *profile)
{
  g_autoptr(OpfShortener) shortener = opf_shortener_new(OPF_MANY_STACKS);
  return opf_shortener_apply(shortener, profile);
}

const OpfProfile *opf_profile_whole(const OpfProfile *profile)
{
  const OpfProfile *original = opf_profile_original(profile);
  return original ? original : profile;
}
