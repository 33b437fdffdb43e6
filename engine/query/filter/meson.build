engine_sources += files(
  'account-parts.c',
  'excerpt.c',
  'expanded-stacks.c',
  'expander.c',
  'filter.c',
  'groups.c',
  'prune.c',
  'query-parts.c',
  'query.c',
  'recursion.c',
  'rollup.c',
  'span-cover.c',
)
