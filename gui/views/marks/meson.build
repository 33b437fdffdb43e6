gui_sources += files('frame-chart.c', 'marks-view.c')
gui_resources += ['views/marks/marks-view.ui']
