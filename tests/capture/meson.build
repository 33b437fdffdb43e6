unit_tests += 'capture/round-trip.c'
