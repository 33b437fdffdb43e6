# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall

visitors: visitors.c set.h Makefile
	$(CC) $(CFLAGS) -o $@ visitors.c

clean:
	rm -f visitors

.PHONY: clean
