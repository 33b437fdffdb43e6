executable('list-python-samples', 'list-samples.c', dependencies: engine)
unit_tests += 'python/reader.c'
