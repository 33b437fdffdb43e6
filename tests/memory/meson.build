unit_tests += 'memory/tally.c'
