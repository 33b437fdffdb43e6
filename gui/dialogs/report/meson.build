gui_sources += files('report-dialog.c')
gui_resources += ['dialogs/report/report-dialog.ui']
