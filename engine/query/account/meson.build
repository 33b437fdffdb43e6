engine_sources += files(
  'ballot.c',
  'blame.c',
  'findings.c',
  'holders.c',
  'hot-code.c',
  'phases.c',
  'programs.c',
  'run-account.c',
  'sites.c',
  'unsampled.c',
  'waits.c',
)
