engine_sources += files(
  'compare-sheet.c',
  'cost-sheet.c',
  'sheet.c',
  'tree-sheet.c',
  'writers.c',
)
