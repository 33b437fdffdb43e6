# systemd looks in these folders under /usr and under /usr/local. Nothing here is enabled.
foreach unit : ['opflame-boot@.service', 'opflame-boot-save@.service']
  configure_file(
    input: unit + '.in',
    output: unit,
    configuration: {'helper_dir': helper_dir},
    install_dir: prefix / 'lib' / 'systemd' / 'system',
  )
endforeach

install_data('opflame.conf', install_dir: prefix / 'lib' / 'sysusers.d')
