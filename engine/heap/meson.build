engine_sources += files(
  'blocks.c',
  'lanes.c',
  'tally.c',
)
