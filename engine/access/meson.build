engine_sources += files(
  'access.c',
  'broker-link.c',
  'cpus.c',
  'machine.c',
  'processes.c',
  'refusal.c',
)
