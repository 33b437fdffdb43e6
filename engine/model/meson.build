engine_sources += files(
  'builder.c',
  'changes.c',
  'folding.c',
  'join.c',
  'merger.c',
  'own-code.c',
  'profile.c',
  'redaction.c',
  'room.c',
  'sample-blocks.c',
  'sample-store.c',
  'schema.c',
)
