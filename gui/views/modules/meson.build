gui_sources += files(
  'modules-view.c',
  'resolve.c',
)
gui_resources += 'views/modules/modules-view.ui'
