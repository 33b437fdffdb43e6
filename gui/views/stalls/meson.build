gui_sources += files('stalls-view.c')
gui_resources += ['views/stalls/stalls-view.ui']
