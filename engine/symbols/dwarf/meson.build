engine_sources += files(
  'copy.c',
  'file.c',
  'line-table.c',
  'names.c',
  'scopes.c',
  'split.c',
  'units.c',
)
