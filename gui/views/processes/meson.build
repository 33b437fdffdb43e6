gui_sources += files('processes-view.c')
