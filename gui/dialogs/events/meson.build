gui_sources += files(
  'catalogue-list.c',
  'chosen-list.c',
  'chosen.c',
  'event-row.c',
  'events-dialog.c',
  'import.c',
  'listing.c',
  'preset-button.c',
  'presets.c',
  'settings-page.c',
)
gui_resources += [
  'dialogs/events/catalogue-list.ui',
  'dialogs/events/chosen-list.ui',
  'dialogs/events/event-row.ui',
  'dialogs/events/events-dialog.ui',
  'dialogs/events/preset-button.ui',
  'dialogs/events/settings-page.ui',
  'dialogs/events/style.css',
]
