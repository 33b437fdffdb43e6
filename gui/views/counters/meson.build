gui_sources += files('counter-table.c', 'counters-view.c')
gui_resources += ['views/counters/counters-view.ui', 'views/counters/style.css']
