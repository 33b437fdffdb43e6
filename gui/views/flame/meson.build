gui_sources += files('flame-view.c')
gui_resources += ['views/flame/flame-view.ui']
