/* The processor's own events and unit masks, as libpfm4 knows them. The library starts with the
 * first call. Any thread may call these, and all strings but those said to be freed are static. */
#pragma once

#include "events/encoding.h"
#include "events/spec.h"

typedef struct {
  const char *name;
  const char *description;
  guint64 code;
  gboolean is_default;
  gboolean is_synonym; /* of another mask */
} OpfUnitMask;

typedef struct {
  const char *name;
  const char *description;
  int index; /* libpfm4's */
} OpfNativeEvent;

/* An array of OpfNativeEvent, by name, with each name once. */
GArray *opf_native_list(void);

/* Finds an event by its name, which may have a model before it and masks after dots. */
gboolean opf_native_find(const char *name, OpfNativeEvent *event);

/* An array of OpfUnitMask. */
GArray *opf_native_masks(const OpfNativeEvent *event);

/* Adds an encoding for each type of core in `pmus` that has the event, which opf_native_find() must
 * know. The name and masks of `spec` become whole and properly spelt. Fails with OPF_ERROR_USAGE.
 */
gboolean opf_native_encode(OpfEventSpec *spec, const GArray *pmus, GArray *encodings,
                           GError **error);
