engine_sources += files('lane.c', 'marks.c', 'process-chart.c', 'tracks.c')
