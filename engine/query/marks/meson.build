engine_sources += files('frames.c', 'marks.c')
