engine_sources += files(
  'gap.c',
  'heap-changes.c',
  'heap-findings.c',
  'heap-history.c',
  'heap-plot.c',
  'ledger.c',
  'levels.c',
  'owner-weights.c',
  'owners.c',
  'resident.c',
)
