gui_sources += files('warnings-view.c', 'summary-view.c')
gui_resources += ['views/summary/warnings-view.ui', 'views/summary/summary-view.ui']
