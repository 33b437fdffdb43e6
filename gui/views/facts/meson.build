gui_sources += files('facts-view.c')
