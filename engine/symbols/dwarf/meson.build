engine_sources += files(
  'file.c',
  'line-table.c',
  'names.c',
  'scopes.c',
  'split.c',
  'units.c',
)
