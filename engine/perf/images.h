/* The files behind mappings, the kernel among them, and their frames. Private to engine/perf. */
#pragma once

#include "perf/address-space.h"
#include "perf/host.h"
#include "unwind/unwind.h"

typedef struct OpfImages OpfImages;

/* All three must outlive it. */
OpfImages *opf_images_new(OpfBuilder *builder, OpfNamer *namer, const OpfPerfHost *host);
void opf_images_free(OpfImages *images);

/* The mapping that a MMAP record of a process describes. */
OpfMap opf_images_map(OpfImages *images, const OpfPerfRecord *mapped);

void opf_images_map_kernel(OpfImages *images, const OpfPerfMapping *mapping);

/* Settles whether a map that has `replaced` a file still holds that file's code at `address`, which
 * thread `tid` has run. If so, the file becomes the map's own. */
void opf_images_check_moved(OpfImages *images, OpfMap *map, guint32 tid, guint64 address);

/* Describes `map` for the unwinder, opening its file if that is still to do. */
void opf_images_range(OpfImages *images, OpfMap *map, OpfCodeRange *range);

/* The file of a map, or NULL. It makes the map's bias known. */
OpfBinary *opf_images_binary(OpfImages *images, OpfMap *map);

/* The table of a map's file, once it has one and the map will not change again; or NULL. Any thread
 * may ask, and then read the map. */
const OpfUnwindTable *opf_images_settled_table(const OpfMap *map);

/* The frame at a run-time address in a map that has a file. `key` is as in OpfUnwoundFrame. */
OpfFrameId opf_images_frame(OpfImages *images, OpfMap *map, guint64 address, guint32 key);

/* The same frame as it is called from `caller` in the same map. It is another one only in functions
 * that the linker folded, whose name depends on the call. */
OpfFrameId opf_images_frame_called_from(OpfImages *images, OpfMap *map, OpfFrameId frame,
                                        guint64 caller);

OpfFrameId opf_images_kernel_frame(OpfImages *images, guint64 address);

/* The one frame for all addresses that nothing is mapped at. */
OpfFrameId opf_images_unknown_frame(OpfImages *images);
