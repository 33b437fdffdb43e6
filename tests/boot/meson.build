unit_tests += ['boot/chain.c', 'boot/privacy.c']
