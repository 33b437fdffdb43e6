unit_tests += 'base/text.c'
