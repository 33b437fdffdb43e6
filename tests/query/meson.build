unit_tests += 'query/ranges.c'
unit_tests += ['query/account.c', 'query/folds.c', 'query/large.c', 'query/live.c', 'query/live-rows.c', 'query/properties.c', 'query/shortening.c', 'query/wording.c']
