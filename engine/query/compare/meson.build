engine_sources += files(
  'change-test.c',
  'compare.c',
  'figures.c',
  'functions.c',
  'main-change.c',
  'matching.c',
  'noise.c',
  'overlap.c',
  'repeats.c',
  'significance.c',
  'source-edits.c',
  'tree.c',
)
