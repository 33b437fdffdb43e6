# A window that runs from the build tree finds the labs through this link.
run_command('mkdir', '-p', meson.current_build_dir(), check: true)
run_command('ln', '-sfn', meson.current_source_dir(), meson.current_build_dir() / 'source', check: true)

foreach lab : ['branch', 'cache', 'jitter', 'leak', 'lock', 'python', 'search', 'stutter', 'writes']
  install_subdir(lab, install_dir: package_data_dir / 'labs')
endforeach
