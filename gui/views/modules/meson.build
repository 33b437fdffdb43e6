gui_sources += files('modules-view.c')
