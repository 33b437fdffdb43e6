engine_sources += files(
  'chart-colours.c',
  'colour.c',
  'heap-colours.c',
  'palette.c',
  'span-colours.c',
  'tree-colours.c',
)
