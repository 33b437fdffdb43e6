engine_sources += files(
  'options.c',
  'options-command.c',
)
