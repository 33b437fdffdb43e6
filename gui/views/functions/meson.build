gui_sources += files('functions-view.c')
gui_resources += ['views/functions/functions-view.ui']
