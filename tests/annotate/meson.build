unit_tests += ['annotate/listing.c', 'annotate/site-costs.c', 'annotate/source.c']
