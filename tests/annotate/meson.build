unit_tests += 'annotate/source.c'
