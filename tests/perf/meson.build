unit_tests += ['perf/address-space.c', 'perf/session.c']
