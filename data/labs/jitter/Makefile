# Optimised, as programs are when they matter; -g lets a profile name source lines.
CFLAGS = -O2 -g -Wall

motor: motor.c Makefile
	$(CC) $(CFLAGS) -o $@ motor.c

clean:
	rm -f motor

.PHONY: clean
