engine_sources += files('rhythm.c', 'tally.c', 'turns.c')
