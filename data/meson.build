if get_option('gui')
  subdir('demo')
  subdir('labs')

  # The installed demo names the installed source; this one runs from the build tree.
  executable('opflame-demo', demo_source, override_options: demo_options)

  install_data(app_id + '.gschema.xml', install_dir: get_option('datadir') / 'glib-2.0' / 'schemas')
  gnome.compile_schemas(build_by_default: true, depend_files: app_id + '.gschema.xml')

  i18n.merge_file(
    type: 'desktop',
    input: app_id + '.desktop.in',
    output: app_id + '.desktop',
    po_dir: '../po',
    install: true,
    install_dir: get_option('datadir') / 'applications',
  )
  i18n.merge_file(
    input: app_id + '.metainfo.xml.in',
    output: app_id + '.metainfo.xml',
    po_dir: '../po',
    install: true,
    install_dir: get_option('datadir') / 'metainfo',
  )
  i18n.merge_file(
    input: app_id + '.mime.xml.in',
    output: app_id + '.xml',
    po_dir: '../po',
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
subdir('completion')
subdir('man')
