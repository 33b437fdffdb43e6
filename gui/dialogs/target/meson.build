gui_sources += files(
  'machine-page.c',
  'process-list.c',
  'questions.c',
  'target-button.c',
  'target-popover.c',
)
gui_resources += [
  'dialogs/target/machine-page.ui',
  'dialogs/target/process-list.ui',
  'dialogs/target/target-popover.ui',
]
