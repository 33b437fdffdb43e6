gui_sources += files(
  'binaries.c',
  'command-line.c',
  'document.c',
  'history.c',
  'jobs.c',
  'live.c',
  'opening.c',
  'runs.c',
  'settings.c',
  'state.c',
)
