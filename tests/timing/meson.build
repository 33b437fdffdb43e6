unit_tests += ['timing/jitter-goal.c', 'timing/rhythms.c', 'timing/spans.c', 'timing/turns.c']
