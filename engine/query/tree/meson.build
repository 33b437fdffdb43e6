engine_sources += files(
  'bottom-up.c',
  'flame.c',
  'folds.c',
  'sort.c',
  'top-down.c',
  'tree.c',
)
