engine_sources += files(
  'bottom-up.c',
  'callers.c',
  'costs.c',
  'filter.c',
  'finding.c',
  'flame.c',
  'groups.c',
  'names.c',
  'noise.c',
  'palette.c',
  'preorder.c',
  'query-parts.c',
  'query.c',
  'rollup.c',
  'search.c',
  'step-builder.c',
  'steps.c',
  'tally.c',
  'top-down.c',
  'tree.c',
  'warnings.c',
)

subdir('annotate')
subdir('timeline')
