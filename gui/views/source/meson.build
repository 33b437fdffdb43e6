gui_sources += files('source-view.c')
