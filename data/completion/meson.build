install_data(get_option('gui') ? ['opflame', 'opflame-cli'] : ['opflame-cli'],
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
