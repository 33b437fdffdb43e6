engine_sources += files(
  'gap.c',
  'heap-findings.c',
  'heap-history.c',
  'heap-plot.c',
  'owner-weights.c',
  'owners.c',
)
