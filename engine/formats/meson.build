engine_sources += files(
  'folded/read.c',
  'formats.c',
  'import.c',
  'lines.c',
  'merge.c',
  'source.c',
)
