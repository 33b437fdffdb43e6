gui_sources += files('diagnostics-dialog.c')
gui_resources += ['dialogs/diagnostics/diagnostics-dialog.ui', 'dialogs/diagnostics/style.css']
