// Visits the system stack for microseconds at a time: in the runtime, and in C.
package main

/*
static volatile unsigned long sink;
__attribute__((noinline)) static void blink(void) {
  for (int i = 0; i < 1000; i++)
    sink++;
}
*/
import "C"

import (
	"runtime"
	"time"
)

//go:noinline
func stats() { runtime.ReadMemStats(&runtime.MemStats{}) }

//go:noinline
func calls() {
	for i := 0; i < 10; i++ {
		C.blink()
	}
}

func main() {
	for start := time.Now(); time.Since(start) < time.Second; {
		stats()
		calls()
	}
}
