unit_tests += 'timeline/tracks.c'
