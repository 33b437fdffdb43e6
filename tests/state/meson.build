state_fixture = static_library('state-fixture', 'fixture.c', dependencies: gui_state)
foreach name : ['command-line', 'completion', 'edited-file', 'jobs', 'labs', 'retry', 'runs', 'state']
  test('state-' + name,
    executable('state-' + name, name + '.c', link_with: state_fixture, dependencies: gui_state),
    depends: compiled_schemas,
    timeout: 300,
  )
endforeach
