gui_sources += files(
  'sheet-columns.c',
  'sheet-export.c',
  'sheet-input.c',
  'sheet-model.c',
  'sheet-view.c',
)
