engine_sources += files(
  'channel.c',
  'client.c',
  'family.c',
  'option-table.c',
  'options.c',
  'options-command.c',
  'program.c',
)
