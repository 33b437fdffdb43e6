engine_sources += files('demangle.c', 'folded.c', 'short-name.c')
