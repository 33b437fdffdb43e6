i18n.gettext('opflame', preset: 'glib', args: ['--no-location', '--keyword=NP_:1,2'])

# What i18n.merge_file() runs. That function would not run it again when a catalogue has changed.
merge_translations = [find_program('msgfmt'), '--template', '@INPUT@', '--output-file', '@OUTPUT@',
                      '-d', meson.current_source_dir()]
catalogues = []
foreach language : import('fs').read('LINGUAS').split()
  catalogues += files(language + '.po')
endforeach
