gui_sources += files('banner.c', 'program-bar.c', 'status-bar.c', 'toast.c')
gui_resources += [
  'views/status/banner.ui',
  'views/status/program-bar.ui',
  'views/status/status-bar.ui',
  'views/status/toast.ui',
]
