executable('list-frames', 'list-frames.c', dependencies: engine)
if host_machine.cpu_family() == 'x86_64'
  executable('step-through', 'step-through.c', dependencies: engine)
endif
