/* Reads the names and lines of a JVM's methods. Private to engine/symbols/jit. */
#pragma once

#include "symbols/jit/hotspot-layout.h"
#include "symbols/jit/java-sources.h"
#include "symbols/jit/pieces.h"

typedef struct {
  OpfBuilder *builder;
  OpfRemote *remote;
  const OpfHotspotLayout *layout;
  OpfJavaSources *sources;
  OpfPieces *known;
} OpfHotspotMethods;

/* The Method at `address`, or NULL. Its `row` is its function.
 * It is valid until the next call. */
OpfPiece *opf_hotspot_method(OpfHotspotMethods *methods, guint64 address);

/* The line of the bytecode at `index`, or 0. */
guint32 opf_hotspot_line(const OpfHotspotMethods *methods, const OpfPiece *method, guint32 index);
