unit_tests += ['timeline/live.c', 'timeline/spans.c', 'timeline/time-chart.c', 'timeline/tracks.c']
