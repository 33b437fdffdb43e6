engine_sources += files(
  'group-cells.c',
  'growing-tree.c',
  'live-filter.c',
  'running.c',
  'sequel.c',
  'sprig.c',
  'stack-marks.c',
)
