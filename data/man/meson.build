custom_target(
  input: 'opflame-cli.1.in',
  output: 'opflame-cli.1',
  command: executable('write-page', 'write-page.c',
    include_directories: include_directories('../../engine'),
    c_args: '-Wno-missing-field-initializers',
    native: true,
  ),
  feed: true,
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
if get_option('gui')
  install_man('opflame.1')
endif
