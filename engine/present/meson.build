engine_sources += files('export.c', 'search.c')

subdir('colours')
subdir('messages')
subdir('sheets')
subdir('svg')
subdir('html')
