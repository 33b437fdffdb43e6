# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall

server: server.c Makefile
	$(CC) $(CFLAGS) -o $@ server.c

clean:
	rm -f server

.PHONY: clean
