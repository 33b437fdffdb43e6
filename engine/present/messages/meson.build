engine_sources += files(
  'amounts.c',
  'comparison-text.c',
  'counter-text.c',
  'finding-text.c',
  'query-text.c',
  'titles.c',
  'warnings.c',
  'wordings.c',
)
