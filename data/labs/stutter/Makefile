# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall

sketch: sketch.c Makefile
	$(CC) $(CFLAGS) -o $@ sketch.c

clean:
	rm -f sketch

.PHONY: clean
