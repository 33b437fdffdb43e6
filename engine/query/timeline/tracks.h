/* The tracks of a timeline: what each process, thread or CPU did when. Immutable, and readable from
 * any thread. */
#pragma once

#include "query/timeline/lane.h"

typedef enum {
  OPF_TRACK_PROCESS, /* all its threads together */
  OPF_TRACK_THREAD,
  OPF_TRACK_CPU,
  OPF_TRACK_ALL, /* in a profile that has neither threads nor CPUs */
} OpfTrackKind;

typedef enum {
  OPF_ACTIVITY_RUNNING,
  OPF_ACTIVITY_PREEMPTED, /* these two come from the off-cpu event, and only threads have them */
  OPF_ACTIVITY_SLEEPING,
  OPF_N_ACTIVITIES,
} OpfActivity;

typedef struct {
  OpfTrackKind kind;
  guint32 id;      /* the index of the process or thread, or the CPU's number */
  gboolean nested; /* a thread below the track of its process */
  OpfLane lanes[OPF_N_ACTIVITIES];
} OpfTrack;

/* Tracks come busiest first. A process with several sampled threads has a track, followed by
 * theirs; one with a single thread has only that thread's. */
typedef struct {
  OpfProfile *profile;
  OpfEventId event; /* of the running lanes; OPF_NONE if there are only waits */
  gboolean by_cpu;
  gboolean has_waits;
  OpfTrack *tracks;
  guint32 n_tracks;
} OpfTracks;

/* Running is measured in `event`, or in the first other one if that is off-cpu or OPF_NONE. What
 * the profile cannot give is left out: without times there are no tracks.
 * If `earlier`, which may be NULL, is of an earlier snapshot, it reads only the samples
 * after those that both share. */
OpfTracks *opf_tracks_new_after(const OpfTracks *earlier, const OpfProfile *profile,
                                OpfEventId event, gboolean by_cpu);
OpfTracks *opf_tracks_ref(const OpfTracks *tracks);
void opf_tracks_unref(OpfTracks *tracks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfTracks, opf_tracks_unref)
