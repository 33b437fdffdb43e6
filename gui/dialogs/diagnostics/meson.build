gui_sources += files('diagnostics-dialog.c')
