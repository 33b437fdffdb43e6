engine_sources += files(
  'codes.c',
  'layout.c',
  'line-table.c',
  'memory.c',
  'names.c',
  'reader.c',
  'rows.c',
  'runtime.c',
  'threads.c',
  'waits.c',
)
