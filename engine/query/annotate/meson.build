engine_sources += files('choice.c', 'listing.c', 'site-costs.c', 'source-finder.c', 'source-text.c')
