gui_sources += files('account-bar.c', 'warnings-view.c', 'summary-view.c')
gui_resources += ['views/summary/warnings-view.ui', 'views/summary/summary-view.ui']
