gui_sources += files('functions-view.c')
