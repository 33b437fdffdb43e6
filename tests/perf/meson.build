unit_tests += [
  'perf/address-space.c',
  'perf/decoder.c',
  'perf/joiner.c',
  'perf/readings.c',
  'perf/session.c',
]
executable('replay', 'replay.c', dependencies: engine)
