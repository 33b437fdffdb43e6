engine_sources += files('stall-sites.c', 'stalls.c')
