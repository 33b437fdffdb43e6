gui_sources += files(
  'sheet-branches.c',
  'sheet-columns.c',
  'sheet-export.c',
  'sheet-input.c',
  'sheet-lines.c',
  'sheet-list.c',
  'sheet-model.c',
  'sheet-rows.c',
  'sheet-view.c',
)
