engine_sources += files('names.c', 'plain-name.c', 'preorder.c', 'start-up.c', 'work.c')

subdir('filter')
subdir('costs')
subdir('account')
subdir('tree')
subdir('compare')
subdir('annotate')
subdir('timeline')
