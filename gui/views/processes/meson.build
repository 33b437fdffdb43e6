gui_sources += files('load-rows.c', 'process-rows.c', 'processes-view.c')
