gui_sources += files('heap-chart.c', 'heap-paint.c', 'memory-view.c')
gui_resources += ['views/memory/memory-view.ui']
