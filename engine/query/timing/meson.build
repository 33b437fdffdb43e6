engine_sources += files('latency.c', 'stall-sites.c', 'stalls.c')
