gui_sources += files('command-entry.c', 'tab-key.c')
gui_resources += ['views/command/command-entry.ui']
