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

/* Whether this processor has the event, but nothing like one of the masks of `spec`. */
gboolean opf_native_lacks_mask(const OpfEventSpec *spec);

/* The sorted names of the events of every processor that libpfm4 knows. The caller unrefs. */
GPtrArray *opf_native_names_anywhere(void);

/* Whether one of those processors has the event, with these masks. Fails with OPF_ERROR_USAGE if
 * the masks alone are wrong, and without an error for an unknown name. */
gboolean opf_native_exists_anywhere(const OpfEventSpec *spec, GError **error);

/* Adds an encoding for each type of core in `pmus` that has the event, which opf_native_find() must
 * know. The name and masks of `spec` become whole and properly spelt. Fails with OPF_ERROR_USAGE,
 * or without an error if none of the cores has it. */
gboolean opf_native_encode(OpfEventSpec *spec, const GArray *pmus, GArray *encodings,
                           GError **error);
