#include "state/filtering.h"

#include "query/filter/groups.h"
#include "query/live/live-filter.h"
#include "query/memory/heap-history.h"

void opf_filtering_free(gpointer data)
{
  g_autofree OpfFiltering *filtering = data;
  opf_profile_unref(filtering->profile);
  opf_shortener_unref(filtering->shortener);
  g_clear_pointer(&filtering->memo, opf_memo_unref);
  opf_query_free(filtering->query);
  g_clear_pointer(&filtering->filter, opf_filter_unref);
  g_clear_pointer(&filtering->known_waits, opf_waits_unref);
  g_clear_pointer(&filtering->findings, opf_findings_free);
}

static OpfFilter *make_filter(OpfFiltering *job, GCancellable *cancellable, GError **error)
{
  if (job->filter && opf_query_equal(job->filter->query, job->query))
    return job->filter;

  g_clear_pointer(&job->filter, opf_filter_unref);
  if (job->memo)
    return job->filter =
               opf_filter_new_live(job->memo, job->profile, job->query, cancellable, error);

  g_autoptr(OpfProfile) profile = opf_shortener_apply(job->shortener, job->profile);
  return job->filter = opf_filter_new(profile, job->query, cancellable, error);
}

static gboolean run_query(OpfFiltering *job, GCancellable *cancellable, GError **error)
{
  g_clear_pointer(&job->findings, opf_findings_free);
  job->findings = make_filter(job, cancellable, error)
                      ? opf_findings_new_reusing(job->filter, job->known_waits, cancellable, error)
                      : NULL;
  if (!job->findings)
    return FALSE;
  g_clear_pointer(&job->known_waits, opf_waits_unref);
  job->known_waits = opf_waits_ref(job->findings->waits);
  return TRUE;
}

/* A run that is slow because it waits is shown with its waits, but without its idle threads. */
static void follow_findings(OpfQuery *query, const OpfFindings *findings, gboolean may_show_waits)
{
  const OpfTimes *threads = &findings->account->all_threads;
  const OpfFinding *first = &findings->list[0];
  guint32 busy_parts[OPF_ACCOUNT_IDLE];

  if (first->kind == OPF_FINDING_PREEMPTED && findings->length > 1)
    first++;
  gboolean shows_waits =
      may_show_waits && (first->kind == OPF_FINDING_WAITING || first->kind == OPF_FINDING_STALLS);
  gboolean hides_idle = shows_waits && threads->parts[OPF_ACCOUNT_IDLE] > threads->total / 20;
  for (guint32 part = 0; part < G_N_ELEMENTS(busy_parts); part++)
    busy_parts[part] = part;
  opf_query_set_event(query, shows_waits ? OPF_EVENT_WALL_CLOCK : NULL);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, busy_parts,
                    hides_idle ? G_N_ELEMENTS(busy_parts) : 0);
}

gboolean opf_offers_event(const OpfProfile *profile, const char *name)
{
  g_autofree const char **events = opf_event_names(profile);
  return g_strv_contains(events, name);
}

gpointer opf_filtering_run(gpointer input, const OpfProgress *progress, GError **error)
{
  OpfFiltering *job = input;

  if (job->is_early)
    return make_filter(job, progress->cancellable, error);
  /* The peak is known only at the end of a recording. */
  if (job->follows_findings && opf_offers_event(job->profile, OPF_EVENT_ALLOCATED) &&
      opf_profile_has_heap(job->profile))
    opf_query_set_event(job->query, opf_offers_event(job->profile, OPF_EVENT_PEAK)
                                        ? OPF_EVENT_PEAK
                                        : OPF_EVENT_ALLOCATED);
  if (!run_query(job, progress->cancellable, error))
    return NULL;
  if (job->follows_findings && job->findings->is_whole_run) {
    follow_findings(job->query, job->findings, job->may_show_waits);
    if (job->prefers_waits && job->may_show_waits &&
        opf_offers_event(job->profile, OPF_EVENT_OFF_CPU))
      opf_query_set_event(job->query, OPF_EVENT_OFF_CPU);
    if (!opf_query_equal(job->query, job->filter->query) &&
        !run_query(job, progress->cancellable, error))
      return NULL;
  }
  return job->findings;
}
