engine_sources += files('cpu-history.c', 'rhythm.c', 'tally.c', 'turns.c')
