gui_sources += files('callers-view.c')
