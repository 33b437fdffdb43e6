gui_sources += files('doubts-view.c', 'summary-view.c')
gui_resources += ['views/summary/doubts-view.ui', 'views/summary/summary-view.ui']
