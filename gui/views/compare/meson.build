gui_sources += files('compare-view.c')
gui_resources += ['views/compare/compare-view.ui']
