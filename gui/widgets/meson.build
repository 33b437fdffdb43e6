gui_sources += files(
  'canvas.c',
  'choose.c',
  'cost-cell.c',
  'flame-graph.c',
  'flame-input.c',
  'flame-paint.c',
  'flame-text.c',
  'function-menu.c',
  'name-cell.c',
  'placeholder.c',
  'split.c',
  'view.c',
)
gui_resources += ['widgets/placeholder.ui']
