engine_sources += files(
  'callers.c',
  'costs.c',
  'tally.c',
)
