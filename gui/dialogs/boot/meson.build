gui_sources += files('boot-dialog.c')
gui_resources += ['dialogs/boot/boot-dialog.ui', 'dialogs/boot/style.css']
