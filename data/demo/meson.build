# The program that the empty window offers. It is built as users build theirs, with -O2 -g.
demo_source = files('words.c')
demo_options = ['optimization=2', 'debug=true', 'strip=false', 'b_sanitize=none', 'b_lto=false']
demo_dir = package_data_dir / 'demo'

executable('opflame-demo', demo_source,
  c_args: [
    '-fdebug-prefix-map=@0@=@1@'.format(
      run_command('realpath', '--relative-to', meson.project_build_root(),
                  meson.current_source_dir(), check: true).stdout().strip(),
      demo_dir),
  ],
  override_options: demo_options,
  install: true,
  install_dir: helper_dir,
)
install_data(demo_source, install_dir: demo_dir)
