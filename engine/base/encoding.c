#include "base/encoding.h"

#include <string.h>

static const struct {
  const char *mark;
  const char *charset; /* NULL for UTF-8 */
} encodings[] = {{"\xef\xbb\xbf", NULL}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}};

GInputStream *opf_decoding_stream_new(GBytes *bytes)
{
  gsize size;
  const char *data = g_bytes_get_data(bytes, &size);

  for (gsize i = 0; i < G_N_ELEMENTS(encodings); i++) {
    gsize mark_size = strlen(encodings[i].mark);
    if (size < mark_size || memcmp(data, encodings[i].mark, mark_size) != 0)
      continue;
    g_autoptr(GBytes) text = g_bytes_new_from_bytes(bytes, mark_size, size - mark_size);
    g_autoptr(GInputStream) stream = g_memory_input_stream_new_from_bytes(text);
    /* Names from Windows may hold half a character, which must not cost the rest of the file. */
    g_autoptr(GCharsetConverter) converter =
        encodings[i].charset ? g_charset_converter_new("UTF-8//IGNORE", encodings[i].charset, NULL)
                             : NULL;
    return converter ? g_converter_input_stream_new(stream, G_CONVERTER(converter))
                     : g_steal_pointer(&stream);
  }
  return NULL;
}

GBytes *opf_decode_text(GBytes *bytes)
{
  g_autoptr(GInputStream) input = opf_decoding_stream_new(bytes);
  if (!input)
    return g_bytes_ref(bytes);

  /* This fails only at the end, if the last character is cut. */
  g_autoptr(GOutputStream) output = g_memory_output_stream_new_resizable();
  g_output_stream_splice(output, input, G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(output));
}
