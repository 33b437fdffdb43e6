// Calls C from two places, for three parts and one part of the time.
package main

/*
#include <time.h>
static volatile unsigned long sink;
__attribute__((noinline)) static void grind(long parts) {
  for (clock_t end = clock() + parts * CLOCKS_PER_SEC / 10; clock() < end;)
    for (int i = 0; i < 300000; i++)
      sink++;
}
*/
import "C"

//go:noinline
func often() { C.grind(3) }

//go:noinline
func seldom() { C.grind(1) }

func main() {
	often()
	seldom()
}
