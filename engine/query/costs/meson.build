engine_sources += files(
  'callers.c',
  'costs.c',
  'running-costs.c',
  'tally.c',
)
