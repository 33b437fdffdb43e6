gui_sources += files('manual-sidebar.c', 'manual-window.c', 'manual.c')
gui_resources += ['dialogs/manual/manual-window.ui', 'dialogs/manual/style.css']
