gui_sources += files('lab-cards.c', 'lab-pane.c')
gui_resources += ['views/labs/lab-pane.ui', 'views/labs/style.css']
