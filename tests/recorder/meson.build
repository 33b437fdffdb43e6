# They need files of the recorder, which are not in the engine's library.
test('recorder-spill', executable('recorder-spill', 'spill.c',
  '../../engine/recorder/process/scheduling.c',
  '../../engine/recorder/process/spill.c',
  dependencies: engine,
), timeout: 300)
test('recorder-interrupt-time', executable('recorder-interrupt-time', 'interrupt-time.c',
  '../../engine/recorder/process/pinned/interrupt-time.c',
  dependencies: engine,
))
