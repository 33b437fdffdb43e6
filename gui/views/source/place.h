/* Works out, off the main thread, which line to show for a selection, and reads its file. */
#pragma once

#include "query/annotate/site-costs.h"
#include "query/annotate/source-finder.h"
#include "state/state.h"

typedef struct {
  OpfFilter *filter;
  GPtrArray *events; /* the costs under `filter` if they are known already, or NULL */
  OpfFunctionId function;
  OpfFileId file; /* as in OpfSelection */
  guint32 line;
  GStrv folders, mappings;
  GBytes *shown; /* the text that is on the screen, which need not be decoded again; or NULL */
} OpfPlaceRequest;

typedef struct {
  GPtrArray *events;      /* of OpfSiteCosts */
  OpfFunctionId function; /* the selected one, or OPF_NONE */
  OpfFrameId frame;       /* where its assembly should open, or OPF_NONE */
  OpfLocationId caller;   /* for library code, the line of own code that leads to it; or OPF_NONE */

  OpfFileId file; /* OPF_NONE if there is no line to show */
  guint32 line;
  gboolean shows_caller; /* the function has no source, so `file` and `line` are the caller's */
  OpfFileId missing;     /* the function's file if it could not be read, or OPF_NONE */
  GError *error;         /* why not */
  OpfSourceFile *source; /* or NULL */
  char *text;            /* NULL if it is the one that is shown already */
} OpfCodePlace;

/* `events` and `shown` may be NULL. */
OpfPlaceRequest *opf_place_request_new(OpfState *state, GPtrArray *events, GBytes *shown);
void opf_place_request_free(gpointer data);

/* The work of a job: takes an OpfPlaceRequest and returns an OpfCodePlace. */
gpointer opf_code_place_find(gpointer data, const OpfProgress *progress, GError **error);
void opf_code_place_free(gpointer data);

/* The profile that the place's indexes belong to. */
const OpfProfile *opf_code_place_profile(const OpfCodePlace *place);
