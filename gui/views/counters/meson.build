gui_sources += files('counters-view.c')
