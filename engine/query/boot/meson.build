engine_sources += files('activity.c', 'boot.c', 'unit-chart.c')
