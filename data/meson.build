if get_option('gui') or get_option('tests')
  compiled_schemas = gnome.compile_schemas(build_by_default: true,
                                           depend_files: app_id + '.gschema.xml')
endif
if get_option('gui')
  subdir('demo')
  subdir('labs')

  # The installed demo names the installed source; this one runs from the build tree.
  executable('opflame-demo', demo_source, override_options: demo_options)

  install_data(app_id + '.gschema.xml', install_dir: get_option('datadir') / 'glib-2.0' / 'schemas')

  custom_target(
    input: app_id + '.desktop.in',
    output: app_id + '.desktop',
    command: [merge_translations, '--desktop'],
    depend_files: catalogues,
    install: true,
    install_dir: get_option('datadir') / 'applications',
  )
  custom_target(
    input: app_id + '.metainfo.xml.in',
    output: app_id + '.metainfo.xml',
    command: [merge_translations, '--xml'],
    depend_files: catalogues,
    install: true,
    install_dir: get_option('datadir') / 'metainfo',
  )
  custom_target(
    input: app_id + '.mime.xml.in',
    output: app_id + '.xml',
    command: [merge_translations, '--xml'],
    depend_files: catalogues,
    install: true,
    install_dir: get_option('datadir') / 'mime' / 'packages',
  )

  gnome.post_install(
    glib_compile_schemas: true,
    gtk_update_icon_cache: find_program('gtk-update-icon-cache', required: false).found(),
    update_desktop_database: find_program('update-desktop-database', required: false).found(),
    update_mime_database: find_program('update-mime-database', required: false).found(),
  )
endif
subdir('polkit')
subdir('systemd')
subdir('completion')
subdir('man')
