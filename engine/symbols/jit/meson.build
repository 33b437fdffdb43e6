engine_sources += files('code.c', 'jit.c', 'runtimes.c')
