gui_sources += files(
  'activity.c',
  'marking.c',
  'request.c',
  'time-chart-filter.c',
  'time-chart-input.c',
  'time-chart-items.c',
  'time-chart-paint.c',
  'time-chart-scale.c',
  'time-chart.c',
  'timeline-view.c',
)
gui_resources += 'views/timeline/style.css'
