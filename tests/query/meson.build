unit_tests += ['query/large.c', 'query/properties.c', 'query/wording.c']
