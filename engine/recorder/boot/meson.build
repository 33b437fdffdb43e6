executable('opflame-boot', 'finish.c', 'main.c', 'record.c',
  dependencies: engine,
  install: true,
  install_dir: helper_dir,
)

executable('opflame-boot-deliver', 'capture-names.c', 'deliver.c',
  include_directories: engine_includes,
  c_args: cc.get_supported_arguments('-fstack-protector-strong', '-fstack-clash-protection'),
  link_args: cc.get_supported_link_arguments('-Wl,-z,relro,-z,now'),
  pie: true,
  install: true,
  install_dir: helper_dir,
)
