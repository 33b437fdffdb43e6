gui_sources += files('module-table.c', 'modules-view.c', 'resolve.c')
gui_resources += 'views/modules/modules-view.ui'
