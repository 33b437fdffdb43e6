# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall -pthread

dice: dice.c Makefile
	$(CC) $(CFLAGS) -o $@ dice.c

clean:
	rm -f dice

.PHONY: clean
