install_man(get_option('gui') ? ['opflame.1', 'opflame-cli.1'] : ['opflame-cli.1'])
