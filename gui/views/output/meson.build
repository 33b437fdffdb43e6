gui_sources += files('output-view.c', 'terminal.c')
gui_resources += ['views/output/output-view.ui']
