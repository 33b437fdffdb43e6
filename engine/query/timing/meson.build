engine_sources += files(
  'known-stalls.c',
  'latency.c',
  'stall-sites.c',
  'stalls.c',
  'thread-times.c',
)
