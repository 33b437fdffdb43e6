# It needs files of the recorder, which are not in the engine's library.
test('recorder-spill', executable('recorder-spill', 'spill.c',
  '../../engine/recorder/process/scheduling.c',
  '../../engine/recorder/process/spill.c',
  dependencies: engine,
), timeout: 300)
