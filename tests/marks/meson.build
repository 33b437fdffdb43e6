unit_tests += ['marks/frames.c', 'marks/ring.c']
