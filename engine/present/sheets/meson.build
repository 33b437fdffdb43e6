engine_sources += files(
  'account-sheets.c',
  'compare-sheet.c',
  'cost-sheet.c',
  'counter-data-sheet.c',
  'counter-sheets.c',
  'fact-sheet.c',
  'grid.c',
  'mark-sheets.c',
  'module-sheet.c',
  'sheet.c',
  'tree-sheet.c',
  'writers.c',
)
