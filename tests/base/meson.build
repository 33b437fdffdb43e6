unit_tests += 'base/text.c'
unit_tests += 'base/message.c'
