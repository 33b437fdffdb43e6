gui_sources += files('compare-view.c')
