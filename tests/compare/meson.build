unit_tests += ['compare/rates.c', 'compare/verdicts.c']
