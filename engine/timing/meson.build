engine_sources += files('cpu-history.c', 'loop-body.c', 'rhythm.c', 'tally.c', 'turns.c')
