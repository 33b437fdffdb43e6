# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall

filter: filter.c Makefile
	$(CC) $(CFLAGS) -o $@ filter.c

clean:
	rm -f filter

.PHONY: clean
