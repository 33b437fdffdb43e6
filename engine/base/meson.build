engine_sources += files(
  'column.c',
  'error.c',
  'id-map.c',
  'install.c',
  'json-writer.c',
  'output.c',
  'proc.c',
  'progress.c',
  'string-pool.c',
  'text.c',
  'translation.c',
  'units.c',
)
