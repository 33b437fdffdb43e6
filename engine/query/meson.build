subdir('annotate')
subdir('timeline')
