engine_sources += files(
  'account.c',
  'causes.c',
  'cpu-time.c',
  'crowd.c',
  'deaths.c',
  'java-waits.c',
  'lock-names.c',
  'wait-time.c',
  'waiters.c',
)
