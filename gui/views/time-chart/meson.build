gui_sources += files(
  'chart-area.c',
  'chart-cursor.c',
  'chart-data.c',
  'chart-input.c',
  'chart-items.c',
  'chart-keys.c',
  'chart-layout.c',
  'chart-paint.c',
  'chart-picture.c',
  'chart-scale.c',
  'lettering.c',
  'raster.c',
  'time-chart-view.c',
)
gui_resources += ['views/time-chart/style.css', 'views/time-chart/time-chart-view.ui']
