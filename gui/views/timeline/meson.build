gui_sources += files(
  'activity.c',
  'highlighting.c',
  'request.c',
  'time-rows-filter.c',
  'time-rows-input.c',
  'time-rows-items.c',
  'time-rows-paint.c',
  'time-rows-scale.c',
  'time-rows.c',
  'timeline-view.c',
)
gui_resources += 'views/timeline/style.css'
