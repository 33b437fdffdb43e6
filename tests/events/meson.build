unit_tests += ['events/counters.c', 'events/daemonrc.c', 'events/encodings.c', 'events/syntax.c']
