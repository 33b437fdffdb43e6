# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall

ledger: ledger.c Makefile
	$(CC) $(CFLAGS) -o $@ ledger.c

clean:
	rm -f ledger

.PHONY: clean
