gui_sources += files('histogram.c', 'latency-view.c')
gui_resources += ['views/latency/latency-view.ui']
