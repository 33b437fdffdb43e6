/* Names and follows the frames of a JVM's code cache. Private to engine/symbols/jit. */
#pragma once

#include "symbols/jit/hotspot-methods.h"

typedef struct OpfHotspot OpfHotspot;

/* Takes over `sources`. `builder` and `remote` must outlive it. */
OpfHotspot *opf_hotspot_new(OpfBuilder *builder, OpfRemote *remote, const OpfHotspotLayout *layout,
                            OpfJavaSources *sources);
void opf_hotspot_free(OpfHotspot *jvm);

OpfVmStep opf_hotspot_step(OpfHotspot *jvm, const OpfVmFrame *frame);
