unit_tests += ['timing/rhythms.c', 'timing/spans.c', 'timing/turns.c']
