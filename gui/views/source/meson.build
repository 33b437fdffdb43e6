gui_sources += files(
  'arrows.c',
  'assembly-page.c',
  'code-view.c',
  'diagnostic-marks.c',
  'edit-pane.c',
  'editor.c',
  'gutter.c',
  'heat.c',
  'highlight.c',
  'locate.c',
  'place.c',
  'row-costs.c',
  'source-page.c',
  'source-view.c',
)
gui_resources += [
  'views/source/code-view.ui',
  'views/source/edit-pane.ui',
  'views/source/source-view.ui',
  'views/source/style.css',
]
