engine_sources += files(
  'group-cells.c',
  'growing-tree.c',
  'live-filter.c',
  'running.c',
  'sprig.c',
  'stack-marks.c',
)
