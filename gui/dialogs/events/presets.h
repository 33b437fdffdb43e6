/* Named choices of what to measure: those that Opflame brings, and those that the user saved. */
#pragma once

#include "state/state.h"

/* The settings key of the saved ones. */
#define OPF_PRESETS_KEY "saved-presets"

typedef struct {
  char *name;
  char *question; /* that it answers; for a saved one, its events */
  OpfRecordOptions *options;
  gboolean is_saved; /* then it holds the settings too, and not only what to measure */
} OpfPreset;

/* An array that owns its OpfPreset pointers, with the saved ones last. One that simulates
 * follows the one that it stands in for. */
GPtrArray *opf_presets_list(OpfState *state);

/* The one of `presets` that the state's options amount to, or NULL. */
const OpfPreset *opf_presets_find_current(const GPtrArray *presets, OpfState *state);

void opf_preset_apply(const OpfPreset *preset, OpfState *state);

/* Goes back to the default events and settings. */
void opf_presets_reset(OpfState *state);

/* Saves the state's options, in place of any saved preset of that name. */
void opf_presets_save(OpfState *state, const char *name);
void opf_presets_delete(OpfState *state, const char *name);
