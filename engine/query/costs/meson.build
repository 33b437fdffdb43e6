engine_sources += files(
  'callers.c',
  'costs.c',
  'found-costs.c',
  'group-shares.c',
  'live-tally.c',
  'tally.c',
)
