unit_tests += ['timeline/spans.c', 'timeline/time-chart.c', 'timeline/tracks.c']
