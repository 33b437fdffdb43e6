unit_tests += 'capture/round-trip.c'

test('capture-fixture', executable('capture-fixture', 'fixture.c',
  c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  dependencies: engine,
))
