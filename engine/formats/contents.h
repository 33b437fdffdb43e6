/* The bytes of a file or a pipe, mapped, with gzip undone and text decoded. */
#pragma once

#include "base/progress.h"
#include "formats/pager.h"

typedef struct {
  GBytes *bytes;
  OpfPager *pager;     /* NULL until the bytes are loaded */
  gboolean ends_early; /* the compressed data broke off */
  guint64 modified;    /* of a file, in microseconds since 1970; 0 for a pipe */
  guint64 stored_size; /* before gzip was undone */
} OpfContents;

typedef gboolean (*OpfRecogniser)(const guint8 *start, gsize size);

/* Fills a zeroed `contents` from `fd`, which stays the caller's. A long stream is given up as soon
 * as `is_known` rejects its start. */
gboolean opf_contents_load(OpfContents *contents, int fd, OpfRecogniser is_known,
                           const OpfProgress *progress, GError **error);

/* Sets OPF_ERROR_LIMIT for a file that unpacks to more than `ratio` times its size, and returns
 * FALSE. */
gboolean opf_contents_refuse_growth(guint ratio, GError **error);

void opf_contents_clear(OpfContents *contents);
