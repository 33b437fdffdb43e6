engine_sources += files('growing-tree.c', 'live-filter.c', 'running.c')
