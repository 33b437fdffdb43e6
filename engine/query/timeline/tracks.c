#include "query/timeline/tracks.h"

#include <stdlib.h>

#include "model/changes.h"

/* A track for each thread and then each process, or for each CPU, or just one. */
typedef struct {
  const OpfProfile *profile;
  OpfTrackKind kind;
  guint32 n_slots;
  OpfTrack *slots;
  guint32 (*counts)[OPF_N_ACTIVITIES];
  guint32 *n_threads; /* with samples, for each process */

  /* By slot: the track of an earlier snapshot that it starts as, or NULL. */
  const OpfTrack **earlier;
  gsize n_known[2]; /* the samples that it shares: of running, and of waits */
} Slots;

typedef struct {
  const OpfTrack *track;
  const OpfTrack *leader; /* the track of its process, or itself */
} Ranked;

static gboolean is_off_cpu(const OpfProfile *profile, OpfEventId event)
{
  return g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU);
}

static OpfEventId first_timed_event(const OpfProfile *profile, gboolean off_cpu)
{
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (profile->samples[event].has_times && is_off_cpu(profile, event) == off_cpu)
      return event;
  return OPF_NONE;
}

static guint32 slot_of(const Slots *slots, const OpfSamples *samples, gsize i)
{
  if (slots->kind == OPF_TRACK_THREAD)
    return opf_samples_thread(samples, i);
  if (slots->kind == OPF_TRACK_CPU)
    return opf_samples_cpu(samples, i) == OPF_NO_CPU ? OPF_NONE : opf_samples_cpu(samples, i);
  return 0;
}

/* The slot of a thread's process, or OPF_NONE if the process needs no track. */
static guint32 group_of(const Slots *slots, guint32 slot)
{
  if (slots->kind != OPF_TRACK_THREAD || slot >= slots->profile->n_threads)
    return OPF_NONE;
  OpfProcessId process = slots->profile->threads[slot].process;
  return process != OPF_NONE && slots->n_threads[process] > 1 ? slots->profile->n_threads + process
                                                              : OPF_NONE;
}

static OpfActivity activity_of(const OpfSamples *samples, gsize i, gboolean waits)
{
  if (!waits)
    return OPF_ACTIVITY_RUNNING;
  return opf_samples_flags(samples, i) & OPF_SAMPLE_PREEMPTED ? OPF_ACTIVITY_PREEMPTED
                                                              : OPF_ACTIVITY_SLEEPING;
}

static gboolean is_used(const Slots *slots, guint32 slot)
{
  const guint32 *counts = slots->counts[slot];
  return counts[OPF_ACTIVITY_RUNNING] || counts[OPF_ACTIVITY_PREEMPTED] ||
         counts[OPF_ACTIVITY_SLEEPING];
}

static gboolean is_wait(OpfActivity activity)
{
  return activity != OPF_ACTIVITY_RUNNING;
}

static guint32 count_known(const Slots *slots, guint32 slot, OpfActivity activity)
{
  const OpfTrack *earlier = slots->earlier[slot];
  gsize n_known = slots->n_known[is_wait(activity)];

  return earlier && n_known > 0 ? opf_lane_count_below(&earlier->lanes[activity], n_known) : 0;
}

static gboolean is_process_slot(const Slots *slots, guint32 slot)
{
  return slots->kind == OPF_TRACK_THREAD && slot >= slots->profile->n_threads;
}

static void count_samples(Slots *slots, OpfEventId event, gboolean waits)
{
  const OpfSamples *samples = &slots->profile->samples[event];

  for (guint32 slot = 0; slot < slots->n_slots && !is_process_slot(slots, slot); slot++)
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
      if (waits == is_wait(activity))
        slots->counts[slot][activity] = count_known(slots, slot, activity);
  for (gsize i = slots->n_known[waits]; i < samples->length; i++) {
    guint32 slot = slot_of(slots, samples, i);
    if (slot != OPF_NONE)
      slots->counts[slot][activity_of(samples, i, waits)]++;
  }
}

static void count_processes(Slots *slots)
{
  const OpfProfile *profile = slots->profile;

  for (OpfThreadId thread = 0; thread < profile->n_threads; thread++)
    if (is_used(slots, thread) && profile->threads[thread].process != OPF_NONE)
      slots->n_threads[profile->threads[thread].process]++;
  for (OpfThreadId thread = 0; thread < profile->n_threads; thread++)
    if (group_of(slots, thread) != OPF_NONE)
      slots->counts[group_of(slots, thread)][OPF_ACTIVITY_RUNNING] +=
          slots->counts[thread][OPF_ACTIVITY_RUNNING];
}

static void fill_lanes(Slots *slots, OpfEventId event, gboolean waits)
{
  const OpfSamples *samples = &slots->profile->samples[event];

  for (guint32 slot = 0; slot < slots->n_slots; slot++) {
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++) {
      OpfLane *lane = &slots->slots[slot].lanes[activity];
      if (waits != is_wait(activity))
        continue;
      opf_lane_init(lane, slots->profile, event, slots->counts[slot][activity]);
      if (slots->earlier[slot] && slots->counts[slot][activity] > 0)
        opf_lane_add_start_of(lane, &slots->earlier[slot]->lanes[activity],
                              count_known(slots, slot, activity));
    }
  }
  for (guint32 i = (guint32)slots->n_known[waits]; i < samples->length; i++) {
    guint32 slot = slot_of(slots, samples, i);
    if (slot == OPF_NONE)
      continue;
    opf_lane_add(&slots->slots[slot].lanes[activity_of(samples, i, waits)], i);
    guint32 group = waits ? OPF_NONE : group_of(slots, slot);
    if (group != OPF_NONE)
      opf_lane_add(&slots->slots[group].lanes[OPF_ACTIVITY_RUNNING], i);
  }
}

static int compare_busy(const OpfTrack *a, const OpfTrack *b)
{
  double busy_a = a->lanes[OPF_ACTIVITY_RUNNING].total;
  double busy_b = b->lanes[OPF_ACTIVITY_RUNNING].total;
  if (busy_a != busy_b)
    return busy_a > busy_b ? -1 : 1;
  return (a > b) - (a < b);
}

static int compare_ranked(const void *first, const void *second)
{
  const Ranked *a = first, *b = second;
  if (a->leader != b->leader)
    return compare_busy(a->leader, b->leader);
  if (a->track->nested != b->track->nested)
    return a->track->nested - b->track->nested;
  return compare_busy(a->track, b->track);
}

/* Moves the used slots into `tracks`. The others own nothing. */
static void rank_slots(Slots *slots, OpfTracks *tracks)
{
  g_autofree Ranked *ranked = g_new(Ranked, slots->n_slots + 1);
  guint32 n_threads = slots->profile->n_threads;

  for (guint32 slot = 0; slot < slots->n_slots; slot++) {
    OpfTrack *track = &slots->slots[slot];
    gboolean is_process = is_process_slot(slots, slot);
    if (is_process ? slots->n_threads[slot - n_threads] < 2 : !is_used(slots, slot))
      continue;
    guint32 group = group_of(slots, slot);
    track->kind = is_process ? OPF_TRACK_PROCESS : slots->kind;
    track->id = is_process ? slot - n_threads : slot;
    track->nested = group != OPF_NONE;
    ranked[tracks->n_tracks++] = (Ranked){track, track->nested ? &slots->slots[group] : track};
  }
  qsort(ranked, tracks->n_tracks, sizeof *ranked, compare_ranked);
  tracks->tracks = g_new(OpfTrack, tracks->n_tracks);
  for (guint32 i = 0; i < tracks->n_tracks; i++)
    tracks->tracks[i] = *ranked[i].track;
}

static Slots make_slots(const OpfProfile *profile, const OpfSamples *samples, gboolean by_cpu)
{
  Slots slots = {profile, OPF_TRACK_ALL, 1};

  if (samples->has_cpus && (by_cpu || !samples->has_threads))
    slots = (Slots){profile, OPF_TRACK_CPU, profile->n_cpus};
  else if (samples->has_threads)
    slots = (Slots){profile, OPF_TRACK_THREAD, profile->n_threads + profile->n_processes};
  slots.slots = g_new0(OpfTrack, slots.n_slots);
  slots.counts = g_malloc0_n(slots.n_slots, sizeof *slots.counts);
  slots.n_threads = g_new0(guint32, profile->n_processes);
  slots.earlier = g_new0(const OpfTrack *, slots.n_slots);
  return slots;
}

static gsize count_shared(const OpfProfile *earlier, const OpfProfile *profile, OpfEventId event)
{
  return event == OPF_NONE ? 0
                           : OPF_BLOCK_LENGTH * opf_count_shared_blocks(&earlier->samples[event],
                                                                        &profile->samples[event]);
}

static gboolean can_go_on(const OpfTracks *earlier, const OpfTracks *tracks, const Slots *slots)
{
  const OpfProfile *old = earlier->profile, *profile = tracks->profile;

  if (earlier->n_tracks == 0 || earlier->event != tracks->event ||
      earlier->by_cpu != tracks->by_cpu || earlier->has_waits != tracks->has_waits ||
      (earlier->tracks[0].kind == OPF_TRACK_ALL) != (slots->kind == OPF_TRACK_ALL) ||
      first_timed_event(old, TRUE) != first_timed_event(profile, TRUE) ||
      old->n_cpus > profile->n_cpus || !opf_profile_has_grown_from(old, profile))
    return FALSE;
  for (OpfThreadId id = 0; id < old->n_threads; id++)
    if (old->threads[id].process != profile->threads[id].process)
      return FALSE;
  return TRUE;
}

static void go_on_from(Slots *slots, const OpfTracks *earlier)
{
  const OpfProfile *profile = slots->profile;

  slots->n_known[FALSE] = count_shared(earlier->profile, profile, earlier->event);
  slots->n_known[TRUE] = count_shared(earlier->profile, profile, first_timed_event(profile, TRUE));
  for (const OpfTrack *track = earlier->tracks; track < earlier->tracks + earlier->n_tracks;
       track++) {
    OpfProcessId process = track->kind == OPF_TRACK_PROCESS ? track->id : OPF_NONE;

    /* A process that had a single thread ran just when that did. */
    if (track->kind == OPF_TRACK_THREAD && !track->nested)
      process = profile->threads[track->id].process;
    if (process != OPF_NONE)
      slots->earlier[profile->n_threads + process] = track;
    if (track->kind != OPF_TRACK_PROCESS)
      slots->earlier[track->id] = track;
  }
}

OpfTracks *opf_tracks_new_after(const OpfTracks *earlier, const OpfProfile *profile,
                                OpfEventId event, gboolean by_cpu)
{
  OpfTracks *tracks = g_atomic_rc_box_new0(OpfTracks);
  OpfEventId waits = first_timed_event(profile, TRUE);

  if (event >= profile->n_events || !profile->samples[event].has_times ||
      is_off_cpu(profile, event))
    event = first_timed_event(profile, FALSE);
  tracks->profile = opf_profile_ref(profile);
  tracks->event = event;
  if (event == OPF_NONE && waits == OPF_NONE)
    return tracks;

  Slots slots = make_slots(profile, &profile->samples[event != OPF_NONE ? event : waits], by_cpu);
  tracks->by_cpu = slots.kind == OPF_TRACK_CPU;
  tracks->has_waits = waits != OPF_NONE && slots.kind == OPF_TRACK_THREAD;
  if (earlier && can_go_on(earlier, tracks, &slots))
    go_on_from(&slots, earlier);
  if (event != OPF_NONE)
    count_samples(&slots, event, FALSE);
  if (tracks->has_waits)
    count_samples(&slots, waits, TRUE);
  if (slots.kind == OPF_TRACK_THREAD)
    count_processes(&slots);
  if (event != OPF_NONE)
    fill_lanes(&slots, event, FALSE);
  if (tracks->has_waits)
    fill_lanes(&slots, waits, TRUE);
  rank_slots(&slots, tracks);
  g_free(slots.slots);
  g_free(slots.counts);
  g_free(slots.n_threads);
  g_free((gpointer)slots.earlier);
  return tracks;
}

static void clear_tracks(gpointer data)
{
  OpfTracks *tracks = data;

  for (guint32 i = 0; i < tracks->n_tracks; i++)
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
      opf_lane_clear(&tracks->tracks[i].lanes[activity]);
  g_free(tracks->tracks);
  opf_profile_unref(tracks->profile);
}

OpfTracks *opf_tracks_ref(const OpfTracks *tracks)
{
  return g_atomic_rc_box_acquire((OpfTracks *)tracks);
}

void opf_tracks_unref(OpfTracks *tracks)
{
  g_atomic_rc_box_release_full(tracks, clear_tracks);
}
