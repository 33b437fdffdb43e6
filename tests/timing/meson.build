unit_tests += ['timing/cpu-history.c', 'timing/jitter-goal.c', 'timing/rhythms.c', 'timing/spans.c', 'timing/turns.c']
