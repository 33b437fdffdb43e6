engine_sources += files('demangle.c', 'short-name.c')
