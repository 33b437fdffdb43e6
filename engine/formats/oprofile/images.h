/* Turns the offsets in OProfile's sample files into frames. */
#pragma once

#include "formats/naming.h"
#include "formats/oprofile/folder.h"

typedef struct OpfOprofileImages OpfOprofileImages;
typedef struct OpfOprofileModule OpfOprofileModule;

/* `naming` and `samples`, the folder of the sample files, must outlive it. */
OpfOprofileImages *opf_oprofile_images_new(OpfNaming *naming, const char *samples);
void opf_oprofile_images_free(OpfOprofileImages *images);

/* Looks for an image's file, the first time. `modified` is its time as recorded, or 0. The result
 * lives as long as `images`. */
const OpfOprofileModule *opf_oprofile_images_find(OpfOprofileImages *images,
                                                  const OpfOprofileImage *image, gboolean is_kernel,
                                                  guint64 modified);

OpfFrameId opf_oprofile_images_frame(OpfOprofileImages *images, const OpfOprofileModule *module,
                                     guint64 offset);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfOprofileImages, opf_oprofile_images_free)
