engine_sources += files(
  'account-text.c',
  'amounts.c',
  'comparison-text.c',
  'counter-text.c',
  'cuts.c',
  'finding-text.c',
  'phase-text.c',
  'query-text.c',
  'titles.c',
  'warnings.c',
  'wordings.c',
)
