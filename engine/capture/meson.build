engine_sources += files(
  'append.c',
  'chunk.c',
  'decoder.c',
  'encoder.c',
  'reader.c',
  'replace.c',
  'writer.c',
)
