engine_sources += files('listing.c', 'site-costs.c', 'source-finder.c', 'source-text.c')
