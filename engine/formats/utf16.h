/* Text in UTF-16, as PowerShell redirects output into and Notepad can save. */
#pragma once

#include <gio/gio.h>

#include "base/progress.h"
#include "formats/pager.h"

/* Whether it starts with a byte order mark. */
gboolean opf_is_utf16(GBytes *text);

/* Writes such a text as UTF-8, without its mark, a block at a time. Half a character becomes
 * U+FFFD. `pager` is that of `text`. */
gboolean opf_utf16_convert(GBytes *text, OpfPager *pager, GOutputStream *output,
                           const OpfProgress *progress, GError **error);
