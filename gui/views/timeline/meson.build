gui_sources += files(
  'activity.c',
  'curve-plot.c',
  'highlighting.c',
  'request.c',
  'span-plot.c',
  'time-rows-filter.c',
  'time-rows-input.c',
  'time-rows-items.c',
  'time-rows-paint.c',
  'time-rows-scale.c',
  'time-rows.c',
  'timeline-data.c',
  'timeline-view.c',
)
gui_resources += 'views/timeline/style.css'
