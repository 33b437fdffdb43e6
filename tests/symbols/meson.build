executable('list-frames', 'list-frames.c', dependencies: engine)
executable('twin-indexes', 'twin-indexes.c', dependencies: engine)
if host_machine.cpu_family() == 'x86_64'
  executable('step-through', 'step-through.c', dependencies: engine)
endif
unit_tests += 'symbols/disassembly.c'
unit_tests += 'symbols/jit.c'
unit_tests += 'symbols/random-stacks.c'
unit_tests += 'symbols/short-name.c'
