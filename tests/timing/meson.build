unit_tests += ['timing/spans.c', 'timing/turns.c']
