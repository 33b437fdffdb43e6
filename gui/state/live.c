#include "state/live.h"

#include "base/proc.h"
#include "base/units.h"
#include "capture/reader.h"
#include "formats/formats.h"
#include "query/thread-names.h"

#define TICK_MS 250
#define INTERVAL_US (900 * G_TIME_SPAN_MILLISECOND)
/* With many samples a second, or on a slow machine, updates must come less often, or they would
 * take a CPU from the program. */
#define INTERVALS_PER_CPU_TIME 4
#define LONGEST_INTERVAL_US (10 * G_TIME_SPAN_SECOND)

/* Jobs share this, one at a time, and may outlast the OpfLive. */
typedef struct {
  char *path;
  OpfCaptureFollower *follower;
  OpfThreadNamer *namer;
  gboolean anew;
} Reader;

struct _OpfLive {
  GObject parent;
  OpfState *state;
  OpfDocument before;
  Reader *reader;
  guint tick;
  gint64 last_read, cpu_time_before;
  gint64 interval; /* 0 until the views are done with the last reading */
  gboolean reading, opened;
  gboolean finishing, whole, is_last_read;
};

static guint ended_signal;

G_DEFINE_FINAL_TYPE(OpfLive, opf_live, G_TYPE_OBJECT)

static void clear_reader(gpointer data)
{
  Reader *reader = data;
  g_free(reader->path);
  opf_thread_namer_free(reader->namer);
  g_clear_pointer(&reader->follower, opf_capture_follower_free);
}

static void unref_reader(gpointer reader)
{
  g_rc_box_release_full(reader, clear_reader);
}

static gpointer read_more(gpointer input, const OpfProgress *progress, GError **error)
{
  Reader *reader = input;

  if (reader->anew)
    return opf_document_name_threads(opf_open(reader->path, NULL, progress, error));
  if (!reader->follower && !(reader->follower = opf_capture_follower_new(reader->path, error)))
    return NULL;

  g_autoptr(OpfProfile) snapshot = opf_capture_follower_update(reader->follower, error);
  return snapshot ? opf_thread_namer_apply(reader->namer, snapshot) : NULL;
}

static void start_reading(OpfLive *self);

static void after_reading(OpfLive *self)
{
  self->reading = FALSE;
  if (self->is_last_read)
    g_signal_emit(self, ended_signal, 0);
  else if (self->finishing)
    start_reading(self);
}

static void on_read(gpointer owner, gpointer result, gpointer input)
{
  OpfLive *self = owner;
  g_autoptr(OpfProfile) profile = result;
  OpfDocument document = {0};

  opf_document_set_profile(&document, profile, self->reader->path);
  opf_state_set_growing(self->state, self->is_last_read ? NULL : document.path);
  if (opf_document_is_from(opf_state_get_document(self->state), document.path)) {
    (self->is_last_read ? opf_state_update_profile : opf_state_follow_profile)(self->state,
                                                                               profile);
    opf_state_retitle(self->state, document.path, document.title);
  } else if (!self->opened || self->is_last_read) {
    opf_state_open(self->state, &document);
  }
  self->opened = TRUE;
  opf_document_set(&document, NULL);
  after_reading(self);
}

static void on_failed(gpointer owner, const GError *error, gpointer input)
{
  OpfLive *self = owner;
  /* When the recorder has failed, its own error is the one that names the cause. */
  if (self->is_last_read && self->whole)
    opf_state_report_error(self->state, NULL, error);
  after_reading(self);
}

static const OpfJobKind reading_job = {
    NULL, read_more, on_read, unref_reader, (GDestroyNotify)opf_profile_unref, on_failed,
};

static gint64 cpu_time(void)
{
  return (gint64)(opf_read_clock(CLOCK_PROCESS_CPUTIME_ID) / OPF_NS_PER_US);
}

static void start_reading(OpfLive *self)
{
  self->reading = TRUE;
  self->is_last_read = self->finishing;
  self->reader->anew = self->finishing && !self->whole;
  self->last_read = g_get_monotonic_time();
  self->cpu_time_before = cpu_time();
  self->interval = 0;
  opf_jobs_start(opf_state_get_jobs(self->state), self, &reading_job,
                 g_rc_box_acquire(self->reader));
}

/* An update cancels the views' work on the previous one, so it waits until they are done. */
static gboolean on_tick(gpointer data)
{
  OpfLive *self = data;

  if (opf_jobs_are_running(opf_state_get_jobs(self->state)))
    return G_SOURCE_CONTINUE;
  if (self->interval == 0) {
    gint64 spent = cpu_time() - self->cpu_time_before;
    self->interval = CLAMP(INTERVALS_PER_CPU_TIME * spent, INTERVAL_US, LONGEST_INTERVAL_US);
  }
  if (g_get_monotonic_time() - self->last_read > self->interval)
    start_reading(self);
  return G_SOURCE_CONTINUE;
}

OpfLive *opf_live_new(OpfState *state, const char *path)
{
  OpfLive *self = g_object_new(OPF_TYPE_LIVE, NULL);

  self->state = state;
  if (opf_state_get_profile(state) && !opf_profile_is_partly_read(opf_state_get_profile(state)))
    opf_document_set(&self->before, opf_state_get_document(state));
  self->reader = g_rc_box_new0(Reader);
  self->reader->path = g_strdup(path);
  self->reader->namer = opf_thread_namer_new();
  self->tick = g_timeout_add(TICK_MS, on_tick, self);
  start_reading(self);
  return self;
}

void opf_live_finish(OpfLive *self, gboolean whole)
{
  g_clear_handle_id(&self->tick, g_source_remove);
  self->finishing = TRUE;
  self->whole = whole;
  if (!self->reading)
    start_reading(self);
}

void opf_live_abandon(OpfLive *self)
{
  g_clear_handle_id(&self->tick, g_source_remove);
  opf_jobs_cancel(opf_state_get_jobs(self->state), self, &reading_job);
  opf_state_set_growing(self->state, NULL);
  if (self->before.profile)
    opf_state_open(self->state, &self->before);
  else
    opf_state_close(self->state);
}

static void opf_live_finalize(GObject *object)
{
  OpfLive *self = OPF_LIVE(object);

  g_clear_handle_id(&self->tick, g_source_remove);
  opf_document_set(&self->before, NULL);
  unref_reader(self->reader);
  G_OBJECT_CLASS(opf_live_parent_class)->finalize(object);
}

static void opf_live_class_init(OpfLiveClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_live_finalize;
  ended_signal =
      g_signal_new("ended", OPF_TYPE_LIVE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void opf_live_init(OpfLive *self)
{
}
