/* Turns the bytes of a text file into UTF-8. A file is taken for UTF-8 unless it starts with the
 * byte order mark of UTF-16, as files from PowerShell do. Bytes that are not valid UTF-8 are passed
 * on, and become U+FFFD where they are shown. */
#pragma once

#include <gio/gio.h>

/* A stream of the text without its byte order mark, for a file of any size. NULL if there is no
 * mark, as `bytes` are then the text already. */
GInputStream *opf_decoding_stream_new(GBytes *bytes);

/* The same text at once, for a small file. The caller unrefs it. */
GBytes *opf_decode_text(GBytes *bytes);
