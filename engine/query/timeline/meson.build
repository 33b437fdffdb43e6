engine_sources += files('lane.c', 'process-chart.c', 'tracks.c')
