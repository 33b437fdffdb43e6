#include "events/sources.h"

#include "events/pmu.h"

OpfEventSources *opf_event_sources_new(OpfAccess *access)
{
  OpfEventSources *sources = g_new0(OpfEventSources, 1);
  sources->access = access;
  sources->pmus = opf_pmus_read();
  return sources;
}

void opf_event_sources_free(OpfEventSources *sources)
{
  g_array_unref(sources->pmus);
  g_strfreev(sources->tracepoints);
  g_free(sources);
}

const char *const *opf_event_sources_tracepoints(OpfEventSources *sources, GError **error)
{
  if (!sources->tracepoints)
    sources->tracepoints = opf_access_list_tracepoints(sources->access, error);
  return (const char *const *)sources->tracepoints;
}
