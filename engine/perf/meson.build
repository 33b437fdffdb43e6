engine_sources += files(
  'address-space.c',
  'copies.c',
  'decoder.c',
  'draft.c',
  'images.c',
  'joiner.c',
  'live-memory.c',
  'marks.c',
  'session.c',
  'stacks.c',
  'tasks.c',
)
