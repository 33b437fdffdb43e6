gui_sources += files(
  'dialogs.c',
  'editing.c',
  'files-export.c',
  'files-open.c',
  'help.c',
  'keys.c',
  'labs.c',
  'main.c',
  'measure-again.c',
  'pages.c',
  'programs.c',
  'recording.c',
  'sidebar.c',
  'theme.c',
  'window.c',
  'workspace.c',
)
gui_resources += ['app/high-contrast.css', 'app/style.css', 'app/window.ui', 'app/workspace.ui']
