gui_sources += files('change-bars.c', 'compare-view.c', 'source-edits-view.c')
gui_resources += ['views/compare/compare-view.ui', 'views/compare/style.css']
