package main

func stir(x uint32) uint32 {
	return x*x%1000003 + 7
}

//go:noinline
func leaf(x uint32) uint32 {
	for step := 0; step < 30000000; step++ {
		x = stir(x)
	}
	return x
}

//go:noinline
func outer(done chan uint32) {
	done <- leaf(2)
}

func main() {
	done := make(chan uint32)
	go outer(done)
	println(<-done)
}
