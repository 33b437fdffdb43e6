polkit_actions_dir = get_option('polkit_actions_dir')
if polkit_actions_dir == ''
  polkit_actions_dir = get_option('datadir') / 'polkit-1' / 'actions'
endif

custom_target(
  input: configure_file(
    input: app_id + '.policy.in.in',
    output: app_id + '.policy.in',
    configuration: {'broker': helper_dir / 'opflame-broker'},
  ),
  output: app_id + '.policy',
  command: [merge_translations, '--xml'],
  depend_files: catalogues,
  install: true,
  install_dir: polkit_actions_dir,
)

# An example: it does nothing until an administrator copies it.
install_data('50-opflame-lab.rules', install_dir: package_data_dir)
