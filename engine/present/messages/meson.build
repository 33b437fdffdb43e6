engine_sources += files('counter-text.c', 'warnings.c', 'wordings.c')
