gui_sources += files('preferences-dialog.c')
