engine_sources += files(
  'channel.c',
  'client.c',
  'option-table.c',
  'options.c',
  'options-command.c',
)
