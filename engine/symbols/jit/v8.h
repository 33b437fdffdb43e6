/* Names and follows the frames of JavaScript functions. Private to engine/symbols/jit. */
#pragma once

#include "symbols/jit/v8-heap.h"

typedef struct OpfV8 OpfV8;

/* `builder` and `remote` must outlive it. */
OpfV8 *opf_v8_new(OpfBuilder *builder, OpfRemote *remote, const OpfV8Layout *layout,
                  gboolean keeps_source);
void opf_v8_free(OpfV8 *v8);

OpfVmStep opf_v8_step(OpfV8 *v8, const OpfVmFrame *frame);
