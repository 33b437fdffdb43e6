engine_sources += files('kernel.c')
