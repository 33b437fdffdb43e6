i18n.gettext('opflame', preset: 'glib', args: ['--no-location'])
