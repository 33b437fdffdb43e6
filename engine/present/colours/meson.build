engine_sources += files(
  'chart-colours.c',
  'colour.c',
  'palette.c',
  'span-colours.c',
  'tree-colours.c',
)
