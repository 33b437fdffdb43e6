unit_tests += 'formats/progress.c'
