/* The background job that turns a query into a filter and its findings. */
#pragma once

#include "model/shortener.h"
#include "query/account/findings.h"
#include "state/jobs.h"

/* It owns all that it points to. */
typedef struct {
  OpfProfile *profile;
  OpfShortener *shortener;
  OpfMemo *memo; /* NULL unless it is an update of a growing profile */
  OpfQuery *query;
  OpfFilter *filter;
  OpfFindings *findings;
  OpfWaits *known_waits; /* of the previous query, or NULL */
  gboolean follows_findings, may_show_waits, prefers_waits;
  gboolean is_early; /* it makes only the filter, and hands that to a second job */
} OpfFiltering;

/* These take an OpfFiltering, for an OpfJobKind. The result stays the job's own. */
gpointer opf_filtering_run(gpointer input, const OpfProgress *progress, GError **error);
void opf_filtering_free(gpointer data);

/* Whether a query of the profile can name this event. */
gboolean opf_offers_event(const OpfProfile *profile, const char *name);
