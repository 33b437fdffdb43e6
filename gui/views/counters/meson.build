gui_sources += files(
  'counters-view.c',
)
gui_resources += ['views/counters/counters-view.ui', 'views/counters/style.css']
