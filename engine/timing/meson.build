engine_sources += files('turns.c')
