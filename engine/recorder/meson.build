engine_sources += files(
  'channel.c',
  'client.c',
  'options.c',
  'options-command.c',
)
