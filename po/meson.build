i18n.gettext('opflame', preset: 'glib')
