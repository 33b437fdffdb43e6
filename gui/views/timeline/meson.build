gui_sources += files('timeline-view.c')
