gui_sources += files('call-tree-view.c')
gui_resources += ['views/call-tree/call-tree-view.ui']
