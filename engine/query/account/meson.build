engine_sources += files(
  'ballot.c',
  'blame.c',
  'findings.c',
  'holders.c',
  'hot-code.c',
  'interpreted.c',
  'phases.c',
  'programs.c',
  'run-account.c',
  'sites.c',
  'unsampled.c',
  'waits.c',
)
