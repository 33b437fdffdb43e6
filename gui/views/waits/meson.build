gui_sources += files('waits-view.c')
gui_resources += ['views/waits/waits-view.ui']
