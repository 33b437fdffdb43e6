engine_sources += files(
  'calls.c',
  'chapters.c',
  'curves.c',
  'highlights.c',
  'lane.c',
  'placer.c',
  'process-chart.c',
  'slices.c',
  'slicing.c',
  'span-rows.c',
  'time-chart.c',
  'tracks.c',
)
