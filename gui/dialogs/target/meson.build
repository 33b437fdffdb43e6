gui_sources += files('target-button.c')
