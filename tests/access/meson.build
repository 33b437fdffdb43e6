unit_tests += 'access/direct.c'
