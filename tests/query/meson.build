unit_tests += ['query/account.c', 'query/large.c', 'query/properties.c', 'query/wording.c']
