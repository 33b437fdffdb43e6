engine_sources += files(
  'expanded-stacks.c',
  'expander.c',
  'filter.c',
  'groups.c',
  'query-parts.c',
  'query.c',
  'rollup.c',
)
