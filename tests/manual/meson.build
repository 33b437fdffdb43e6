if get_option('gui')
  test('manual-markdown', executable('manual-markdown',
    'markdown.c', '../../gui/widgets/markdown.c', '../../gui/widgets/markdown-parser.c',
    include_directories: '../../gui',
    dependencies: gui_deps,
  ))
endif
