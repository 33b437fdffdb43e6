gui_sources += files(
  'arrows.c',
  'assembly-page.c',
  'code-view.c',
  'editor.c',
  'gutter.c',
  'heat.c',
  'locate.c',
  'place.c',
  'row-costs.c',
  'source-page.c',
  'source-view.c',
)
gui_resources += [
  'views/source/code-view.ui',
  'views/source/source-view.ui',
  'views/source/style.css',
]
