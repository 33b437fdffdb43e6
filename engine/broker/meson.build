# The client opens events and files in the same way, with its own rights.
broker_shared_sources = files('event.c', 'files.c', 'filter.c', 'protocol.c')
engine_sources += broker_shared_sources

opflame_broker = executable('opflame-broker', 'main.c', 'serve.c', broker_shared_sources,
  include_directories: engine_includes,
  c_args: cc.get_supported_arguments('-fstack-protector-strong', '-fstack-clash-protection'),
  link_args: cc.get_supported_link_arguments('-Wl,-z,relro,-z,now'),
  pie: true,
  install: true,
  install_dir: helper_dir,
)
