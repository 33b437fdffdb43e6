unit_tests += 'model/samples.c'
