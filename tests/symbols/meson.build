executable('list-frames', 'list-frames.c', dependencies: engine)
if host_machine.cpu_family() == 'x86_64'
  executable('step-through', 'step-through.c', dependencies: engine)
endif
unit_tests += 'symbols/elf/disassembly.c'
unit_tests += 'symbols/jit/jit.c'
unit_tests += 'symbols/random-stacks.c'
unit_tests += 'symbols/names/short-name.c'
