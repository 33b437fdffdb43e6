engine_sources += files(
  'address-space.c',
  'decoder.c',
  'images.c',
  'session.c',
  'stacks.c',
  'tasks.c',
)
