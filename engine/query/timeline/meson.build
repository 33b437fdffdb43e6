engine_sources += files('highlights.c', 'lane.c', 'process-chart.c', 'tracks.c')
