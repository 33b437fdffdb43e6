gui_sources += files(
  'history.c',
  'jobs.c',
  'settings.c',
  'state.c',
)
