/* One of OProfile's sample files: a header, and a hash table of keys and counts as it lay in the
 * recording machine's memory. */
#pragma once

#include "base/cursor.h"

/* The sizes and offsets that differ between machines. */
typedef struct {
  guint header_size, description_size, node_size;
  guint is_kernel_offset, callee_is_kernel_offset, modified_offset;
} OpfOprofileLayout;

typedef struct {
  gboolean is_kernel, callee_is_kernel;
  guint64 modified; /* of the image, in seconds since 1970 */
  OpfCursor nodes;
  guint node_size;
  gboolean is_cut;
} OpfOprofileFile;

/* What the "abi" file says, and x86-64's values where it is silent or missing. */
OpfOprofileLayout opf_oprofile_read_layout(const char *abi_path);

/* Returns FALSE if `data` has no header of a known version. */
gboolean opf_oprofile_file_open(OpfOprofileFile *file, const OpfOprofileLayout *layout,
                                OpfCursor data);
gboolean opf_oprofile_file_next(OpfOprofileFile *file, guint64 *key, guint32 *count);
