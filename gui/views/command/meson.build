gui_sources += files('command-entry.c')
gui_resources += ['views/command/command-entry.ui']
