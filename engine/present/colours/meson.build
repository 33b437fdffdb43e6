engine_sources += files(
  'colour.c',
  'palette.c',
  'tree-colours.c',
)
