if get_option('gui')
  icon_dir = get_option('datadir') / 'icons' / 'hicolor'
  install_data(app_id + '.svg', install_dir: icon_dir / 'scalable' / 'apps')
  install_data(app_id + '-symbolic.svg', install_dir: icon_dir / 'symbolic' / 'apps')

  # The window carries its icons too, so that it has them in the build tree.
  icon_resources = gnome.compile_resources('icon-resources', 'icons.gresource.xml')
endif
