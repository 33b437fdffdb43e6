# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall

columns: columns.c Makefile
	$(CC) $(CFLAGS) -o $@ columns.c

clean:
	rm -f columns

.PHONY: clean
