/* Steps through the frames of Java and JavaScript, as their virtual machine describes them. Private
 * to engine/unwind. */
#pragma once

#include "unwind/walk.h"

/* Returns TRUE if the machine led to the caller, and has then filled `frame`. `named` becomes the
 * value for the frame's member of that name in any case. */
gboolean opf_walk_step_in_vm(OpfWalk *walk, const OpfCodeRange *range, OpfUnwoundFrame *frame,
                             guint32 *named);
