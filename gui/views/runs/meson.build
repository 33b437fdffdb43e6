gui_sources += files('run-editor.c', 'run-row.c', 'runs-view.c')
gui_resources += ['views/runs/run-editor.ui', 'views/runs/runs-view.ui']
