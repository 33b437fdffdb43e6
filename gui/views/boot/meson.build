gui_sources += files('boot-offer.c', 'boot-view.c', 'unit-rows.c')
