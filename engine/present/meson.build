engine_sources += files('export.c', 'hand-in.c', 'search.c')

subdir('colours')
subdir('messages')
subdir('sheets')
subdir('svg')
subdir('html')
