engine_sources += files(
  'channel.c',
  'client.c',
  'family.c',
  'option-table.c',
  'options.c',
  'options-command.c',
  'program.c',
  'remote/destination.c',
  'remote/importer.c',
  'remote/streams.c',
  'remote/wire.c',
)
