gui_sources += files(
  'answer-field.c',
  'guide-view.c',
  'lab-cards.c',
  'lab-outline.c',
  'lab-pane.c',
)
gui_resources += ['views/labs/lab-pane.ui', 'views/labs/style.css']
