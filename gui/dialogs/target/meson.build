gui_sources += files('process-list.c', 'target-button.c', 'target-popover.c')
gui_resources += ['dialogs/target/process-list.ui', 'dialogs/target/target-popover.ui']
