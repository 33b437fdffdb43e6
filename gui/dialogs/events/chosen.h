/* The events of the next recording, as the dialog's parts read and change them. */
#pragma once

#include "events/spec.h"
#include "state/state.h"

/* An array of OpfEventSpec pointers; empty for the default, or if the saved ones make no sense. */
GPtrArray *opf_chosen_read(OpfState *state);
void opf_chosen_write(OpfState *state, const GPtrArray *specs);

/* Adds what the user picked or typed. Fails for bad syntax alone. */
gboolean opf_chosen_add(OpfState *state, const char *text, GError **error);

OpfEventUse opf_chosen_use(OpfState *state);

/* Replaces the events of `options` with a copy. An empty list is the default. */
void opf_options_set_events(OpfRecordOptions *options, const char *const *events);
