gui_sources += files('chips-view.c', 'filter-button.c', 'samples-guard.c', 'search-bar.c')
gui_resources += [
  'views/filter/chips-view.ui',
  'views/filter/filter-button.ui',
  'views/filter/search-bar.ui',
]
