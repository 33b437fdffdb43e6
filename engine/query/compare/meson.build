engine_sources += files(
  'compare.c',
  'figures.c',
  'main-change.c',
  'matching.c',
  'noise.c',
  'tree.c',
)
