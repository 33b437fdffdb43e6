engine_sources += files(
  'bottom-up.c',
  'flame.c',
  'search.c',
  'top-down.c',
  'tree.c',
)
