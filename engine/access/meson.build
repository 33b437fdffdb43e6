engine_sources += files(
  'access.c',
  'broker-link.c',
  'cpus.c',
  'diagnosis.c',
  'grants.c',
  'machine.c',
  'processes.c',
  'system-bus.c',
  'refusal.c',
)
