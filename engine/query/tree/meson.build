engine_sources += files(
  'bottom-up.c',
  'buds.c',
  'flame.c',
  'folds.c',
  'joints.c',
  'sort.c',
  'top-down.c',
  'tree.c',
  'wide-nodes.c',
  'wide-rows.c',
)
