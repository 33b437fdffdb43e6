if get_option('gui')
  test('manual-markdown', executable('manual-markdown', 'markdown.c', dependencies: markdown_reader))
endif
