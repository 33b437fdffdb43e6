engine_sources += files('counters.c', 'frames.c', 'marks.c')
