gui_sources += files('call-tree-view.c')
