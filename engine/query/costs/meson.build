engine_sources += files(
  'callers.c',
  'costs.c',
  'finding.c',
  'tally.c',
)
