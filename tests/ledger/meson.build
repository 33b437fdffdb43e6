unit_tests += ['ledger/lock-names.c', 'ledger/simulation.c']
