gui_sources += files('preset-button.c')
gui_sources += files('events-dialog.c')
